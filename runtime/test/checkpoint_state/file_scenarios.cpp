#include "scenario.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <sstream>

namespace {

namespace fs = std::filesystem;
using hpcm::checkpoint::StreamKind;
using std::to_string;

void append(const std::string &path, const std::string &line) {
  std::ofstream(path, std::ios::app) << line << '\n';
}

int numberIn(const std::string &path) {
  int number = 0;
  std::ifstream(path) >> number;
  return number;
}

void logs(Program &program) {
  std::ofstream(own("pid")) << getpid() << '\n';
  append(own("runs"), "one line, however often the set-up runs");
  std::ofstream(own("reopened")) << "header\n";
  std::FILE *table = std::fopen(own("table").c_str(), "wx");
  require(table);
  std::fputs("header\n", table);
  std::ofstream old(own("old"), std::ios::app), untouched(own("untouched"));
  old << "header\n";
  untouched << "header\n";
  // Its name differs in each run.
  std::ofstream stamped(own("stamped") + "." + to_string(getpid()));
  program.keep(StreamKind::ofstream, &old);
  program.keep(StreamKind::ofstream, &stamped);
  program.loop([&](int step) {
    require(numberIn(own("pid")) == getpid());
    std::fprintf(table, "%d\n", step);
    old << step << '\n';
    stamped << step << '\n';
    append(own("reopened"), to_string(step));
    std::printf("rank %d step %d\n", rank, step);
  });
  untouched << "footer\n";
  std::fclose(table);
}

void descriptors(Program &program) {
  std::FILE *input = std::fopen("input", "r"), *rolling = std::fopen(own("first").c_str(), "w");
  std::FILE *moved = std::fopen("input", "r"), *nothing = nullptr, *onLate = nullptr;
  const int raw = open("input", O_RDONLY);
  const int out = open(own("out").c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
  const int twin = fcntl(out, F_DUPFD, out);
  int late = -1;
  require(std::freopen(own("stdout").c_str(), "w", stdout));
  std::puts("header");
  program.keep(rolling);
  program.keep(nothing);
  program.keep(late);
  program.keep(onLate);
  program.loop([&](int step) {
    char word[16] = "", letter = 0;
    require(std::fscanf(input, "%15s", word) == 1 && read(raw, &letter, 1) == 1);
    require(dprintf(out, "%s ", word) > 0 && dprintf(twin, "%d\n", letter) > 0);
    if (step % 7 == 0) {
      std::fclose(rolling);
      rolling = std::fopen(own("part" + to_string(step)).c_str(), "a");
    }
    if (step == 0) {
      late = open(own("late").c_str(), O_WRONLY | O_CREAT | O_EXCL, 0600);
      onLate = fdopen(late, "w");
      nothing = std::fopen("/dev/null", "w");
      require(std::freopen(own("moved").c_str(), "w", moved));
    }
    require(dprintf(late, "%d\n", step) > 0 && std::fputs("lost", nothing) >= 0);
    require(std::fputs("and\n", onLate) >= 0 && std::fflush(onLate) == 0);
    std::fprintf(rolling, "%d at %ld\n", step, std::ftell(input));
    std::fprintf(moved, "%d at %ld\n", step, std::ftell(moved));
    std::printf("%d\n", step);
  });
}

void streams(Program &program) {
  std::ifstream input("input");
  std::ofstream one(own("one")), other(own("other")), rolling;
  std::fstream counter(own("counter"), std::ios::in | std::ios::out | std::ios::trunc);
  std::stringstream queue;
  std::ostringstream all;
  one << "header\n";
  counter << 0 << '\n';
  program.keep(StreamKind::ifstream, &input);
  for (std::ofstream *each : {&one, &other, &rolling})
    program.keep(StreamKind::ofstream, each);
  program.keep(StreamKind::fstream, &counter);
  program.keep(StreamKind::stringstream, &queue);
  program.keep(StreamKind::ostringstream, &all);
  program.loop([&](int step) {
    int number = 0, count = 0, queued = 0;
    input >> number;
    if (step == 0) {
      one.swap(other);
      one << std::hex << std::setfill('*');
      std::cout << std::fixed << std::setprecision(2);
    }
    if (step % 7 == 0)
      rolling = std::ofstream(own("part" + to_string(step)));
    counter.seekg(0) >> count;
    counter.seekp(0) << count + 1 << '\n' << std::flush;
    queue << number << ' ' << step << ' ';
    queue >> queued;
    one << std::setw(6) << number << '\n';
    other << count << '\n';
    rolling << queued << '\n';
    all << step << ' ';
    std::cout << "rank " << rank << ' ' << step / 3.0 << '\n';
  });
  other << all.str();
}

void names(Program &program) {
  const std::string folder = own("results"), old = own("old");
  require(!fs::exists(folder) && mkdir(folder.c_str(), 0777) == 0);
  const int first = numberIn(old);
  fs::rename(old, own("older"));
  fs::copy_file(own("older"), old);
  program.loop([&](int step) {
    const std::string dump = folder + "/dump" + to_string(step);
    std::ofstream(own("new")) << numberIn(old) + first << '\n';
    fs::rename(own("new"), old);
    require(fs::create_directory(folder + "/partial"));
    append(folder + "/partial/data", to_string(step));
    fs::rename(folder + "/partial", dump);
    if (step >= 3 && step % 10 != 0)
      require(fs::remove_all(folder + "/dump" + to_string(step - 3)) == 2);
    require(fs::remove(own("latest")) == (step > 0));
    fs::create_symlink(dump, own("latest"));
    append(own("cut"), "12345678");
    fs::resize_file(own("cut"), fs::file_size(own("cut")) * 3 / 4);
  });
}

void inPlace(Program &program) {
  std::FILE *updated = std::fopen(own("old").c_str(), "r+");
  std::FILE *rewritten = std::fopen(own("rewritten").c_str(), "w");
  program.loop([&](int) {
    char word[16] = "";
    require(std::fseek(updated, 0, SEEK_SET) == 0 && std::fscanf(updated, "%15s", word) == 1);
    require(std::fseek(updated, 0, SEEK_SET) == 0 && std::fseek(rewritten, 0, SEEK_SET) == 0);
    std::fprintf(updated, "%d\n", std::stoi(word) + 1);
    std::fprintf(rewritten, "%d\n", numberIn(own("rewritten")) + 1);
    std::fflush(nullptr);
  });
}

void shared(Program &program) {
  if (rank == 0)
    std::ofstream("unordered.held") << "header\n";
  HPCM_Barrier(HPCM_COMM_WORLD);
  const int held = open("unordered.held", O_WRONLY | O_APPEND);
  program.loop([&](int step) {
    require(dprintf(held, "%d %d\n", rank, step) > 0);
    append("unordered.reopened", to_string(rank) + " " + to_string(step));
  });
}

HPCM_File openTogether(const std::string &path) {
  HPCM_File file = HPCM_FILE_NULL;
  require(HPCM_File_open(HPCM_COMM_WORLD, path.c_str(),
                         HPCM_MODE_CREATE | HPCM_MODE_EXCL | HPCM_MODE_WRONLY, HPCM_INFO_NULL,
                         &file) == HPCM_SUCCESS);
  return file;
}

void mpiFiles(Program &program) {
  int ranks = 0;
  HPCM_Comm_size(HPCM_COMM_WORLD, &ranks);
  HPCM_File viewed = openTogether("viewed"), rolling = openTogether("first");
  program.keep(rolling);
  program.loop([&](int step) {
    const int value = 100 * step + rank;
    if (step == 0) {
      HPCM_Datatype spread = HPCM_DATATYPE_NULL;
      HPCM_Type_create_resized(HPCM_INT, 0, ranks * sizeof value, &spread);
      HPCM_Type_commit(&spread);
      HPCM_File_set_view(viewed, rank * sizeof value, HPCM_INT, spread, "native", HPCM_INFO_NULL);
      HPCM_Type_free(&spread);
    }
    if (step % 7 == 0) {
      HPCM_File_close(&rolling);
      rolling = openTogether("part" + to_string(step));
    }
    require(HPCM_File_write(viewed, &value, 1, HPCM_INT, HPCM_STATUS_IGNORE) == HPCM_SUCCESS);
    require(HPCM_File_write_ordered(rolling, &value, 1, HPCM_INT, HPCM_STATUS_IGNORE) ==
            HPCM_SUCCESS);
  });
  HPCM_File_close(&viewed);
  HPCM_File_close(&rolling);
}

void wipedByAnother(Program &program) {
  // NOLINTNEXTLINE(bugprone-command-processor): the command is the test's own.
  require(std::system(("rm -f " + own("dump0")).c_str()) == 0);
  program.loop([](int step) { append(own("dump" + to_string(step)), "data"); });
}

void manyFiles(Program &program) {
  std::vector<std::FILE *> files(450);
  std::vector<int> numbers(450, -1);
  for (std::size_t index = 0; index < files.size(); ++index) {
    program.keep(files[index]);
    program.keep(numbers[index]);
  }
  program.loop([&](int step) {
    for (std::size_t index = 0; index < files.size(); ++index) {
      if (step == 0) {
        numbers[index] = open("input", O_RDONLY);
        files[index] = std::fopen("input", "r");
        require(lseek(numbers[index], index, SEEK_SET) >= 0);
      }
      char letter = 0;
      require(read(numbers[index], &letter, 1) == 1);
      if (const int other = std::fgetc(files[index]); index % 50 == 49)
        std::printf("%d %zu %d %d\n", step, index, letter, other);
    }
  });
}

void overwriting(Program &program) {
  program.loop([](int step) { std::ofstream("input") << step; });
}

void idle(Program &program) {
  program.loop([](int) { usleep(1000); });
}

void nameless(Program &program) {
  require(std::tmpfile());
  idle(program);
}

void piped(Program &program) {
  // NOLINTNEXTLINE(bugprone-command-processor): the command is the test's own.
  std::FILE *pipe = popen("cat", "w");
  idle(program);
  pclose(pipe);
}

void mapped(Program &program) {
  const int file = open(own("old").c_str(), O_RDWR);
  require(mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) != MAP_FAILED);
  close(file);
  idle(program);
}

} // namespace

Scenarios fileScenarios() {
  return {{"logs", logs},
          {"many-files", manyFiles},
          {"overwriting", overwriting},
          {"descriptors", descriptors},
          {"streams", streams},
          {"names", names},
          {"in-place", inPlace},
          {"shared", shared},
          {"mpi-files", mpiFiles},
          {"wiped", wipedByAnother},
          {"nameless", nameless},
          {"piped", piped},
          {"mapped", mapped}};
}
