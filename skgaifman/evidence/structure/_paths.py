"""Evidence from the paths that reach a candidate."""

from skgaifman._utils.kernels import subkernel
from skgaifman.evidence.rules._confidence import PathRules
from skgaifman.evidence.rules._walk import WalkBuffer, bucket_of, is_linked
from skgaifman.evidence.structure._buffers import FeatureBuffer, row_of


@subkernel
def add_paths(rules: PathRules, walks: WalkBuffer, buffer: FeatureBuffer) -> None:
    """Sum up each entity's arrivals, at a constant cost for each."""
    for node in range(1, len(rules.confidence)):
        plain, length = rules.confidence[node], rules.trie.lengths[node]
        if plain == 0:
            continue
        adjusted = rules.adjusted[node]
        for arrival in range(walks.starts[node], walks.starts[node + 1]):
            row, linked = row_of(buffer, walks.entities[arrival]), is_linked(walks, arrival)
            bucket = bucket_of(walks.chances[arrival])
            back = rules.backward[node, bucket_of(walks.returns[arrival])]
            row.back_best = max(row.back_best, back)
            row.back_sum += back
            row.back_flow += plain * walks.returns[arrival]
            apart = rules.apart[node, linked, bucket]
            row.apart_second = max(row.apart_second, min(row.apart_best, apart))
            row.apart_best = max(row.apart_best, apart)
            row.apart_sum += apart
            sure = rules.forward[node, bucket]
            row.path_third = max(row.path_third, min(row.path_second, sure))
            row.path_second = max(row.path_second, min(row.path_best, sure))
            row.path_best = max(row.path_best, sure)
            row.path_sum += sure
            row.path_plain_best = max(row.path_plain_best, plain)
            row.path_plain_sum += plain
            row.path_count += 1
            row.path_flow += plain * walks.chances[arrival]
            row.path_repeated = max(row.path_repeated, plain * walks.counts[arrival])
            row.path_weights += rules.weights[node, linked, bucket]
            row.adjusted_second = max(row.adjusted_second, min(row.adjusted_best, adjusted))
            if adjusted > row.adjusted_best:
                row.adjusted_best, row.adjusted_length = adjusted, length
                row.adjusted_support = rules.support[node]
                row.adjusted_misses = max(rules.cases[node] - rules.support[node], 0)
            if length == 1:
                row.path_of_one = max(row.path_of_one, sure)
            elif length == 2:
                row.path_of_two = max(row.path_of_two, sure)
            elif length == 3:
                row.path_of_three = max(row.path_of_three, sure)
            else:
                row.path_of_more = max(row.path_of_more, sure)
