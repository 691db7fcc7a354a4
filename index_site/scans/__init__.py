"""The jobs that collect evidence about components."""
