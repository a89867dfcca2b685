"""CQ4OE's CQ2Onto: an OWL ontology for a domain's competency questions, scored against a gold one."""
