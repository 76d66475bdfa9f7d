"""Which calls follow from which, and the operations that they make up together."""
