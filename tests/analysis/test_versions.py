import random

from naraview.analysis.accesses.versions import Version, Versions


def test_copies_that_share_their_tables_behave_as_plain_dictionaries():
    chance, pairs = random.Random(1), [(Versions(), {})]
    for rank in range(400):
        table, plain = chance.choice(pairs[-4:])
        keys, version = chance.sample(range(3000), chance.randrange(60)), Version(rank, (), 0, {})
        table.set(keys, version)
        plain |= dict.fromkeys(keys, version)
        pairs.append((table.copy(), plain.copy()))
        other, others = chance.choice(pairs[-8:])
        assert {key: table.get(key) for key in table} == plain
        differing = {key for key in plain | others if plain.get(key) is not others.get(key)}
        assert set(table.differences(other)) == differing
    assert len(plain) > 2000
