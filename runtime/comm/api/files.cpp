// Opening files, and their sizes, views and pointers.
#include "comm/api/file_entry.h"

#include <cerrno>
#include <fcntl.h>
#include <unistd.h>

using namespace hpcm::comm;

namespace {

/// `resize(File &)` runs on rank 0, and returns whether it succeeded.
template <class Resize>
int changeSize(const char *function, HPCM_File handle, HPCM_Offset size, Resize resize) {
  return callOnFile(function, handle, [&](File &file) {
    checkSame(file, size, "the size");
    if (size < 0)
      fail(HPCM_ERR_ARG, "the size %lld is negative", size);
    forbidSequential(file);
    together(*file.comm, [&] {
      file.checkAccess(Flow::Write, {});
      if (file.comm->rank == 0 && !resize(file))
        failOnFile("resize", file.path);
    });
  });
}

HPCM_Offset destination(const File &file, HPCM_Offset current, HPCM_Offset offset, int whence) {
  forbidSequential(file);
  if (whence != HPCM_SEEK_SET && whence != HPCM_SEEK_CUR && whence != HPCM_SEEK_END)
    fail(HPCM_ERR_ARG, "%d is no place to seek from", whence);
  HPCM_Offset position = whence == HPCM_SEEK_CUR ? current : 0;
  if (whence == HPCM_SEEK_END)
    position = file.view().end(file.size());
  if (__builtin_add_overflow(position, offset, &position) || position < 0)
    fail(HPCM_ERR_ARG, "the offset %lld leads outside the view", offset);
  return position;
}

HPCM_Offset sharedPosition(File &file) { return file.changeSharedPointer(HPCM_SUM, 0); }

} // namespace

int HPCM_File_open(HPCM_Comm comm, const char *filename, int amode, HPCM_Info, HPCM_File *fh) {
  return call(__func__, noFile, [&] {
    required(fh, "fh") = HPCM_FILE_NULL;
    const Ref<File> file = File::open(intracommunicator(comm), filename, amode);
    *fh = file->comm->handle = files.add(file);
  });
}

int HPCM_File_close(HPCM_File *fh) {
  const HPCM_File handle = fh ? *fh : HPCM_FILE_NULL;
  Ref<File> closed;
  const int outcome = callOnFile(__func__, handle, [&](File &file) {
    closed = &file;
    file.close();
  });
  // Only now, so that the file's own error handler has heard of a failure.
  const RuntimeLock lock;
  if (closed) {
    files.remove(*fh);
    closed->comm->handle = HPCM_FILE_NULL;
    closed.reset();
  }
  return outcome;
}

int HPCM_File_delete(const char *filename, HPCM_Info) {
  return call(__func__, noFile, [&] {
    if (const std::string path = plainPath(filename); unlink(path.c_str()) != 0)
      failOnFile("delete", path);
  });
}

int HPCM_File_set_size(HPCM_File fh, HPCM_Offset size) {
  return changeSize(__func__, fh, size,
                    [&](const File &file) { return ftruncate(file.descriptor, size) == 0; });
}

int HPCM_File_preallocate(HPCM_File fh, HPCM_Offset size) {
  return changeSize(__func__, fh, size, [&](const File &file) {
    errno = size == 0 ? 0 : posix_fallocate(file.descriptor, 0, size);
    return errno == 0;
  });
}

int HPCM_File_sync(HPCM_File fh) {
  return callOnFile(__func__, fh, [&](File &file) {
    together(*file.comm, [&] {
      // A device such as /dev/null has nothing to store.
      if (fsync(file.descriptor) != 0 && errno != EINVAL)
        failOnFile("store", file.path);
    });
  });
}

int HPCM_File_set_view(HPCM_File fh, HPCM_Offset disp, HPCM_Datatype etype, HPCM_Datatype filetype,
                       const char *datarep, HPCM_Info) {
  return callOnFile(__func__, fh, [&](File &file) {
    std::optional<View> view;
    const std::optional<View> former = std::exchange(file.currentView, std::nullopt);
    const bool sequential = file.mode & HPCM_MODE_SEQUENTIAL;
    if (sequential)
      run(barrier(Team(*file.comm)));
    together(*file.comm, [&] {
      const std::string_view name = &required(datarep, "datarep");
      if (name != "native" && name != "NATIVE" && name != "internal")
        fail(HPCM_ERR_UNSUPPORTED_DATAREP,
             "only the representations native and internal are provided, and not %s", datarep);
      if (sequential != (disp == HPCM_DISPLACEMENT_CURRENT))
        fail(HPCM_ERR_ARG, "HPCM_DISPLACEMENT_CURRENT and HPCM_MODE_SEQUENTIAL need each other");
      if (sequential && !former)
        fail(HPCM_ERR_IO, "the current position was lost when a view was refused");
      view.emplace(sequential ? former->byteOffset(sharedPosition(file)) : disp, datatypes[etype],
                   datatypes[filetype], !(file.mode & HPCM_MODE_RDONLY));
    });
    if (file.comm->rank == 0)
      file.changeSharedPointer(HPCM_REPLACE, 0);
    run(barrier(Team(*file.comm)));
    file.currentView = view;
    file.pointer = 0;
  });
}

int HPCM_File_get_view(HPCM_File fh, HPCM_Offset *disp, HPCM_Datatype *etype,
                       HPCM_Datatype *filetype, char *datarep) {
  return callOnFile(__func__, fh, [&](File &file) {
    int length = 0;
    giveString("native", HPCM_MAX_DATAREP_STRING, datarep, &length);
    required(disp, "disp") = file.view().displacement;
    required(etype, "etype") = handleFor(*file.view().elementary);
    required(filetype, "filetype") = handleFor(*file.view().tile);
  });
}

int HPCM_File_seek(HPCM_File fh, HPCM_Offset offset, int whence) {
  return callOnFile(__func__, fh, [&](File &file) {
    file.pointer = destination(file, file.pointer, offset, whence);
  });
}

int HPCM_File_seek_shared(HPCM_File fh, HPCM_Offset offset, int whence) {
  return callOnFile(__func__, fh, [&](File &file) {
    checkSame(file, offset, "the offset");
    checkSame(file, whence, "whence");
    together(*file.comm, [&] {
      if (file.comm->rank == 0)
        file.changeSharedPointer(HPCM_REPLACE,
                                 destination(file, sharedPosition(file), offset, whence));
    });
  });
}

int HPCM_File_set_atomicity(HPCM_File fh, int flag) {
  return callOnFile(__func__, fh, [&](File &file) {
    checkSame(file, flag != 0, "the flag");
    file.atomic = flag != 0;
  });
}

int HPCM_File_set_info(HPCM_File fh, HPCM_Info) {
  return callOnFile(__func__, fh, [](File &) {});
}

int HPCM_File_get_info(HPCM_File fh, HPCM_Info *info_used) {
  return callOnFile(__func__, fh,
                    [&](File &) { HPCM_Info_create(&required(info_used, "info_used")); });
}

int HPCM_File_get_type_extent(HPCM_File fh, HPCM_Datatype datatype, HPCM_Aint *extent) {
  return callOnFile(__func__, fh,
                    [&](File &) { required(extent, "extent") = datatypes[datatype].extent(); });
}

int HPCM_File_get_size(HPCM_File fh, HPCM_Offset *size) {
  return callOnFile(__func__, fh, [&](File &file) { required(size, "size") = file.size(); });
}

int HPCM_File_get_group(HPCM_File fh, HPCM_Group *group) {
  return callOnFile(__func__, fh,
                    [&](File &file) { required(group, "group") = groups.add(file.comm->group); });
}

int HPCM_File_get_amode(HPCM_File fh, int *amode) {
  return callOnFile(__func__, fh, [&](File &file) { required(amode, "amode") = file.mode; });
}

int HPCM_File_get_atomicity(HPCM_File fh, int *flag) {
  return callOnFile(__func__, fh, [&](File &file) { required(flag, "flag") = file.atomic; });
}

int HPCM_File_get_position(HPCM_File fh, HPCM_Offset *offset) {
  return callOnFile(__func__, fh, [&](File &file) { required(offset, "offset") = file.pointer; });
}

int HPCM_File_get_position_shared(HPCM_File fh, HPCM_Offset *offset) {
  return callOnFile(__func__, fh,
                    [&](File &file) { required(offset, "offset") = sharedPosition(file); });
}

int HPCM_File_get_byte_offset(HPCM_File fh, HPCM_Offset offset, HPCM_Offset *disp) {
  return callOnFile(__func__, fh,
                    [&](File &file) { required(disp, "disp") = file.view().byteOffset(offset); });
}
