"""`evo report`: the ontology and its history as one HTML file. Its script and its style are in `../page/`."""
