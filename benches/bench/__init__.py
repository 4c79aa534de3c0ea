"""Times treeberth and its peers on the same jobs, and checks what each of them made."""
