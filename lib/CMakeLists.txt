# Trees and reports
add_subdirectory(Report)
add_subdirectory(Project)

# The migration itself
