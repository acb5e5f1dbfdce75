# Trees and reports

# The migration itself
