"""Cluster entities by their links alone, and compare the clusters with their types.

Reads CoDEx-S (Safavi and Koutra 2020), with its entity_types.tsv and type_labels.tsv, from
$SKGAIFMAN_DATA/codex-s.
"""

from collections import Counter

import matplotlib.pyplot as plt
import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_mutual_info_score

from skgaifman import GaifmanClassifier, KnowledgeBase
from skgaifman.datasets import fetch_codex_s, get_data_home
from skgaifman.io import read_labels, read_types

N_TYPES = 8


def main(plot=False):
    train = fetch_codex_s().train
    model = GaifmanClassifier(
        features="paper", w=1, n_negatives=2, n_samples=1, max_facts=300, random_state=0
    )
    vectors = model.fit(train).entity_embeddings(32)

    # An entity has several types. It is given its commonest, and the commonest of those are kept.
    rows = read_types(get_data_home() / "codex-s" / "entity_types.tsv")
    sizes, types = Counter(name for _, name in rows), KnowledgeBase(train, types=rows).types
    labels = np.array([max(types[entity], key=sizes.get) for entity in model.entities_])
    kept = np.isin(labels, [name for name, _ in Counter(labels).most_common(N_TYPES)])
    clusters = KMeans(N_TYPES, n_init=10, random_state=0).fit_predict(vectors[kept])
    purity = sum(max(Counter(labels[kept][clusters == c]).values()) for c in range(N_TYPES))
    if plot:
        names = read_labels(get_data_home() / "codex-s" / "type_labels.tsv")
        points = PCA(2, random_state=0).fit_transform(vectors[kept])
        for name in np.unique(labels[kept]):
            plt.scatter(*points[labels[kept] == name].T, s=4, label=names[name])
        plt.legend(loc="center left", bbox_to_anchor=(1, 0.5), markerscale=3, frameon=False)
        plt.gca().set(xticks=[], yticks=[])
    return {
        "adjusted mutual information": adjusted_mutual_info_score(labels[kept], clusters),
        "purity": purity / kept.sum(),
        "share of the commonest type": max(Counter(labels[kept]).values()) / kept.sum(),
    }


if __name__ == "__main__":
    print(found := main(plot=True))
    plt.show()
