"""A small ontology, and marks that name some of its terms."""

from tests.support.exams import HEADER

OBO = r"""format-version: 1.2

[Term]
id: D:1
name: pertussis
synonym: "whooping cough" EXACT []
synonym: "the \"100-day\" cough" EXACT [PMID:1]
synonym: "bordetella infection" BROAD []
synonym: "croup" RELATED []

[Term]
id: D:2
synonym: "German measles" EXACT []
name: rubella

[Term]
id: D:3
name: measles
synonym: "rubeola" EXACT []

[Term]
id: D:4
name: chincough
synonym: "pertussis" EXACT []
is_obsolete: true

[Typedef]
id: part_of
name: part of
"""
MARKED = HEADER + "".join(f"A{n},Q1,pertussis,1\nB{n},Q1,asthma,0\n" for n in range(10))
