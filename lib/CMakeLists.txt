# Trees and reports
add_subdirectory(Report)
add_subdirectory(Project)
add_subdirectory(Verify)

# The migration itself
add_subdirectory(Api)
add_subdirectory(Dialect)
add_subdirectory(Tokens)
add_subdirectory(Frontend)
add_subdirectory(Analysis)
add_subdirectory(Simulation)
add_subdirectory(Checks)
add_subdirectory(Dataflow)
add_subdirectory(Transforms)
add_subdirectory(Checkpoint)
add_subdirectory(Rewrite)
add_subdirectory(Driver)
