#include "launcher/engines/slurm/batch_job.h"

#include "launcher/engines/slurm/request.h"

#include <array>
#include <fcntl.h>
#include <set>

namespace hpcm::launcher::slurm {
namespace {

/// A file that the job appends to.
struct Log {
  /// Opens it anew each time, since only then does NFS promise the latest contents.
  void relay(batch::Vigil &vigil) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::array<char, 65536> chunk;
    for (ssize_t length = 0; (length = pread(file.get(), chunk.data(), chunk.size(), done)) > 0;) {
      vigil.write(stream, {chunk.data(), static_cast<size_t>(length)});
      done += length;
    }
  }

  std::string path;
  int stream;
  off_t done = 0;
};

/// What `scontrol --oneliner show job` prints.
struct Record {
  std::string field(const std::string &name) const {
    const size_t found = text.find(' ' + name + '=');
    if (found == std::string::npos)
      return "";
    const size_t start = found + name.size() + 2;
    return text.substr(start, text.find_first_of(" \n", start) - start);
  }

  bool hasEnded() const {
    static const std::set<std::string> last{"BOOT_FAIL", "CANCELLED",     "COMPLETED",
                                            "DEADLINE",  "FAILED",        "NODE_FAIL",
                                            "PREEMPTED", "OUT_OF_MEMORY", "TIMEOUT"};
    return last.contains(field("JobState"));
  }

  int exitStatus() const {
    // It reads STATUS:SIGNAL.
    const std::string code = field("ExitCode");
    char *rest = nullptr;
    const long status = std::strtol(code.c_str(), &rest, 10);
    const long signal = *rest == ':' ? std::strtol(rest + 1, nullptr, 10) : 0;
    if (signal > 0 && signal < NSIG)
      return static_cast<int>(128 + signal);
    return status != 0 || field("JobState") == "COMPLETED" ? static_cast<int>(status) : 1;
  }

  std::string text;
};

class BatchJob {
public:
  explicit BatchJob(const Options &options) : vigil(options) {
    // SBATCH_OUTPUT and its like would outweigh the script's own lines.
    const batch::Answer answer = batch::ask(
        {"sbatch", "--parsable", "--output=" + outputFile("%j"), "--error=" + errorFile("%j")},
        batchScript(options));
    if (!answer.succeeded)
      throw LaunchError("Slurm has refused the job: " + answer.errors, 1);
    if (!answer.errors.empty())
      vigil.write(STDERR_FILENO, answer.errors + '\n');
    const std::string line = answer.output.substr(0, answer.output.find_last_not_of('\n') + 1);
    const std::string last = line.substr(line.rfind('\n') + 1);
    id = last.substr(0, last.find(';'));
    if (id.size() < last.size())
      cluster = {"--clusters=" + last.substr(id.size() + 1)};
    logs = {Log{outputFile(id), STDOUT_FILENO}, Log{errorFile(id), STDERR_FILENO}};
    vigil.say("submitted Slurm job " + id);
  }

  int follow() {
    bool cancelled = false;
    while (!vigil.isImpatient() && !record.hasEnded()) {
      vigil.pause();
      if (vigil.isTimeToAsk()) {
        if (vigil.stopStatus() && !cancelled)
          cancelled = ask({"scancel", id}).succeeded;
        look();
      }
      for (Log &log : logs)
        log.relay(vigil);
    }
    if (!record.hasEnded())
      return *vigil.stopStatus();
    if (!vigil.hasLostOutput())
      for (const Log &log : logs)
        unlink(log.path.c_str());
    if (const std::string state = record.field("JobState");
        state != "COMPLETED" && state != "FAILED")
      vigil.say("Slurm job " + id + " has ended as " + state);
    else if (state == "FAILED" && logs[1].done == 0)
      vigil.say("Slurm job " + id +
                " has failed with no message; can its nodes write to this "
                "folder?");
    return vigil.stopStatus().value_or(record.exitStatus());
  }

private:
  batch::Answer ask(batch::Words command) {
    command.insert(command.begin() + 1, cluster.begin(), cluster.end());
    batch::Answer answer = batch::ask(command);
    if (answer.errors.find("Invalid job id") != std::string::npos)
      throw LaunchError("Slurm no longer knows job " + id + "; its output is in " + logs[0].path,
                        1);
    vigil.note(answer);
    return answer;
  }

  void look() {
    const batch::Answer answer = ask({"scontrol", "--oneliner", "show", "job", id});
    if (!answer.succeeded)
      return;
    record = {answer.output};
    const std::string reason = record.field("Reason");
    if (record.field("JobState") == "PENDING" && reason != "None" && reasons.insert(reason).second)
      vigil.say("Slurm job " + id + " is pending: " + reason);
  }

  batch::Vigil vigil;
  std::string id;
  batch::Words cluster;
  std::array<Log, 2> logs{};
  Record record;
  std::set<std::string> reasons;
};

} // namespace

int runAsBatchJob(const Options &options) { return BatchJob(options).follow(); }

} // namespace hpcm::launcher::slurm
