# hpcm-run finds the Python package here if it has not been installed with pip.
set(python_package "${PROJECT_SOURCE_DIR}/python")
file(GLOB_RECURSE python_files CONFIGURE_DEPENDS RELATIVE "${python_package}"
     "${python_package}/hpcm_ray/*.py")
foreach(file IN LISTS python_files ITEMS hpcm_ray/py.typed pyproject.toml)
  configure_file("${python_package}/${file}" "${HPCM_PREFIX}/share/hpcm/python/${file}" COPYONLY)
  cmake_path(GET file PARENT_PATH python_folder)
  install(FILES "${python_package}/${file}" DESTINATION "share/hpcm/python/${python_folder}")
endforeach()
