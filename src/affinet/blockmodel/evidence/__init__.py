"""The parts of the evidence: of the ties given the blocks, and of the blocks themselves."""
