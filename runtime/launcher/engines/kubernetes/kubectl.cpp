#include "launcher/engines/kubernetes/kubectl.h"

#include "launcher/engines/kubernetes/manifest.h"

#include <sstream>

namespace hpcm::launcher::kubernetes {
namespace {

/// One fact a line, under the line of its object. %q keeps a message on its line.
constexpr const char *stateTemplate = R"({{range .items}}{{.kind}} {{.metadata.name}}
{{if .metadata.annotations -}}
index {{index .metadata.annotations "batch.kubernetes.io/job-completion-index"}}
{{end -}}
phase {{.status.phase}}
{{if .status.reason}}trouble {{.status.reason}} {{printf "%q" (or .status.message "")}}
{{end -}}
{{range .status.conditions -}}
{{.type}}={{.status}} {{.reason}} {{printf "%q" (or .message "")}}
{{end -}}
{{range .status.containerStatuses}}{{if eq .name "ranks" -}}
{{if .state.running}}running
{{end -}}
{{with .state.waiting}}trouble {{.reason}} {{printf "%q" (or .message "")}}
{{end -}}
{{with .state.terminated}}exit {{.exitCode}}
trouble {{.reason}} {{printf "%q" (or .message "")}}
{{end}}{{end}}{{end}}{{end}})";

std::string withoutEmptyMessage(const std::string &text) {
  return text.ends_with(" \"\"") ? text.substr(0, text.size() - 3) : text;
}

void learn(PodState &pod, const std::string &key, const std::string &value) {
  if (key == "index") {
    pod.isCoordinator = value == "0";
  } else if (key == "phase") {
    pod.hasEnded = value == "Succeeded" || value == "Failed";
  } else if (key == "running") {
    pod.hasStarted = true;
  } else if (key == "exit") {
    pod.hasStarted = true;
    pod.exitStatus = static_cast<int>(std::strtol(value.c_str(), nullptr, 10));
  } else if (key == "trouble" || key == "PodScheduled=False" || key == "DisruptionTarget=True") {
    const std::string reason = value.substr(0, value.find(' '));
    if (reason != "ContainerCreating" && reason != "Completed" && reason != "Error")
      pod.trouble = withoutEmptyMessage(value);
  }
}

JobState parseState(const std::string &text) {
  JobState job;
  bool inPod = false;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::string key = line.substr(0, line.find(' '));
    const std::string value = line.substr(std::min(key.size() + 1, line.size()));
    if (key == "Job") {
      job.exists = true;
      inPod = false;
    } else if (key == "Pod") {
      job.pods.emplace_back().name = value;
      inPod = true;
    } else if (inPod) {
      learn(job.pods.back(), key, value);
    } else if (key == "Complete=True") {
      job.hasEnded = true;
    } else if (key == "Failed=True") {
      job.hasEnded = true;
      job.failure = withoutEmptyMessage(value);
    }
  }
  return job;
}

} // namespace

batch::Words Kubectl::command(const batch::Words &words) const {
  batch::Words all{"kubectl"};
  batch::append(all, words);
  for (const std::string name : {"context", "namespace"})
    if (const auto value = batch::engineOption(plan.options, name))
      all.push_back("--" + name + '=' + *value);
  return all;
}

std::string Kubectl::selector() const {
  return std::string("--selector=") + runLabel + '=' + plan.run;
}

void Kubectl::create() const {
  const std::string text = manifest(plan);
  // kubectl goes on after an object is refused, and pods must not start with another's Secret.
  batch::Answer answer = batch::ask(command({"create", "--filename=-", "--dry-run=server"}), text);
  if (!answer.succeeded)
    throw LaunchError("kubectl cannot create the job: " + answer.errors, 1);
  answer =
      batch::ask(command({"create", "--filename=-",
                          R"(--output=go-template={{if eq .kind "Job"}}{{.metadata.uid}}{{end}})"}),
                 text);
  // Then deleting the Job deletes all, whoever does it.
  if (answer.succeeded) {
    batch::Words patch{"patch", "--type=merge",
                       R"(--patch={"metadata":{"ownerReferences":[{"apiVersion":"batch/v1",)"
                       R"("kind":"Job","name":")" +
                           plan.name + R"(","uid":")" + answer.output + "\"}]}}",
                       "secret/" + plan.name, "service/" + plan.name};
    if (!plan.options.files.empty())
      patch.push_back("secret/" + plan.inputsName());
    answer = batch::ask(command(patch));
  }
  if (answer.succeeded)
    return;
  batch::ask(command({"delete", "jobs,services,secrets", selector(), "--wait=false"}));
  throw LaunchError("kubectl cannot create the job: " + answer.errors, 1);
}

batch::Answer Kubectl::remove() const {
  return batch::ask(command({"delete", "jobs", selector(), "--wait=false"}));
}

batch::Answer Kubectl::look(JobState &state) const {
  batch::Answer answer =
      batch::ask(command({"get", "jobs,pods", selector(), "--sort-by=.metadata.creationTimestamp",
                          std::string("--output=go-template=") + stateTemplate}));
  if (answer.succeeded)
    state = parseState(answer.output);
  return answer;
}

batch::Words Kubectl::logCommand(const std::string &pod) const {
  return command({"logs", pod, std::string("--container=") + containerName});
}

} // namespace hpcm::launcher::kubernetes
