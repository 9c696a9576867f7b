"""Evidence from the paths that reach a candidate."""

from skgaifman._kernels import subkernel
from skgaifman.evidence._sheet import Sheet, row_of
from skgaifman.paths._confidence import Rules
from skgaifman.paths._walk import Trail, bucket_of, is_linked


@subkernel
def add_paths(rules: Rules, trail: Trail, sheet: Sheet) -> None:
    """Sum up each entity's arrivals, at a constant cost for each."""
    for node in range(1, len(rules.confidence)):
        plain, length = rules.confidence[node], rules.trie.lengths[node]
        if plain == 0:
            continue
        for arrival in range(trail.starts[node], trail.starts[node + 1]):
            row, linked = row_of(sheet, trail.entities[arrival]), is_linked(trail, arrival)
            bucket = bucket_of(trail.chances[arrival])
            back = rules.backward[node, bucket_of(trail.returns[arrival])]
            row.back_best = max(row.back_best, back)
            row.back_sum += back
            row.back_flow += plain * trail.returns[arrival]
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
            row.path_flow += plain * trail.chances[arrival]
            row.path_repeated = max(row.path_repeated, plain * trail.counts[arrival])
            row.path_weights += rules.weights[node, linked, bucket]
            if length == 1:
                row.path_of_one = max(row.path_of_one, sure)
            elif length == 2:
                row.path_of_two = max(row.path_of_two, sure)
            elif length == 3:
                row.path_of_three = max(row.path_of_three, sure)
            else:
                row.path_of_more = max(row.path_of_more, sure)
