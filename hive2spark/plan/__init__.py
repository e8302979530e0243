"""What a statement does, as frozen data: the compiler's output and the runtime's input."""
