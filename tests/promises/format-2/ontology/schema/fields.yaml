fields:
  - {id: owner, of: [terms], description: The team that answers for it.}
  - {id: tier, of: [terms], type: number}
  - {id: proof, of: [mappings], from_evidence: query}
relation_types:
  - {id: narrows, from_kinds: [metric], to_kinds: [metric], acyclic: true, transitive: true, inverse: widens, inherit_constraints: true}
