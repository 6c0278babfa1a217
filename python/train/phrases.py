"""The stretches of text that recur in many traces, such as the tool list and the frame of a case."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from .job import Message

# Whatever is no phrase splits into these, so a name gets the same tokens wherever it stands.
ATOMS = r"[A-Za-z_]+|[0-9]+|\n|[^A-Za-z_0-9\n]+"

# Shares of the traces. Three atoms in a row that are this common belong to one phrase.
COMMON = 0.02
KEPT = 0.005

Triple = tuple[str, ...]


def triples(atoms: Sequence[str]) -> Iterator[Triple]:
    return zip(atoms, atoms[1:], atoms[2:], strict=False)


def runs(atoms: Sequence[str], joining: set[Triple]) -> Iterator[str]:
    joined = {at + step for at, triple in enumerate(triples(atoms)) if triple in joining for step in (1, 2)}
    starts = [at for at in range(len(atoms)) if at not in joined]
    for start, end in zip(starts, [*starts[1:], len(atoms)], strict=False):
        if end - start > 1:
            yield "".join(atoms[start:end])


def find_phrases(traces: Sequence[Sequence[Message]], most: int) -> list[str]:
    split = [[re.findall(ATOMS, message["content"]) for message in messages] for messages in traces]
    seen = Counter(triple for trace in split for triple in {one for atoms in trace for one in triples(atoms)})
    # A number that varies stays apart, or a value that training lacks would break up the phrase around it.
    joining = {
        triple
        for triple, count in seen.items()
        if count >= len(traces) * (1 if any(atom.isdigit() for atom in triple) else COMMON)
    }
    found = Counter(run for trace in split for run in {one for atoms in trace for one in runs(atoms, joining)})
    commonest = sorted(found, key=lambda run: (-found[run], run))[:most]
    # A reply is tokenised on its own, so no phrase may reach from the heading of a turn into its text.
    return ["system\n", "user\n", "assistant\n", *(run for run in commonest if found[run] >= len(traces) * KEPT)]


def splitting(phrases: Sequence[str]) -> str:
    """A pattern that Oniguruma and JavaScript read alike."""

    def whole(phrase: str) -> str:
        literal = re.sub(r"[\\^$.*+?()\[\]{}|]", r"\\\g<0>", phrase)
        return literal + ("(?![A-Za-z_0-9])" if re.search(r"[A-Za-z_0-9]\Z", phrase) else "")

    return "|".join([*map(whole, sorted(phrases, key=len, reverse=True)), ATOMS])
