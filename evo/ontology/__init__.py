"""The three layers as frozen values, with their rules and the one way to change them. No I/O."""
