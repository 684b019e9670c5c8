"""The parts of bench/wrong-edits."""
