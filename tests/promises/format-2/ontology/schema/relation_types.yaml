relation_types:
  - id: association
    description: The two belong together. With `join`, their tables join.
  - id: hierarchy
    description: '`from` is a kind of `to`.'
    acyclic: true
  - id: composition
    description: '`from` is a part of `to`.'
    acyclic: true
  - id: equivalence
    description: The two mean the same.
    inverse: equivalence
  - id: derivation
    description: '`from` is computed from `to`.'
    acyclic: true
