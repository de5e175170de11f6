"""Damage for files that hold nested tables."""

import copy


def places(data):
    """Each container in `data` with each of its keys. Of a long list, only the first items."""
    keys = list(data) if isinstance(data, dict) else range(min(len(data), 2))
    for key in keys:
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


def damaged(data, oddities, random):
    """A copy with one value dropped, replaced, or repeated all along its list."""
    data = copy.deepcopy(data)
    container, key = random.choice(list(places(data)))
    oddity, roll = copy.deepcopy(random.choice(oddities)), random.random()
    if roll < 0.15:
        del container[key]
    elif roll < 0.5 and isinstance(container[key], list):
        container[key] = [oddity] * len(container[key])
    else:
        container[key] = oddity
    return data
