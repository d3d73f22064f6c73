"""Any clip classifier, run online over sliding windows."""
