package notes

// diskOf has nothing to tell apart on Windows, where a disk takes its paths away with it.
func diskOf(string) string { return "" }
