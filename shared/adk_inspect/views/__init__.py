"""What answers look like, and how they are made from stored data. No I/O happens here."""
