#include "launcher/engines/kubernetes/manifest.h"

#include "launcher/ending.h"
#include "launcher/engine.h"
#include "launcher/engines/kubernetes/inputs.h"
#include "launcher/engines/kubernetes/yaml.h"

#include <cmath>
#include <map>
#include <sstream>

namespace hpcm::launcher::kubernetes {
namespace {

using Table = std::map<std::string, std::string>;

std::string flowMapping(const Table &table) {
  std::string text;
  for (const auto &[key, value] : table)
    text += (text.empty() ? "" : ", ") + yamlString(key) + ": " + yamlString(value);
  return '{' + text + '}';
}

/// In a container's arguments Kubernetes expands $(NAME), and turns $$ into $.
std::string literalArgument(const std::string &word) {
  std::string text;
  for (const char letter : word)
    text.append(letter == '$' ? 2 : 1, letter);
  return yamlString(text);
}

/// These go into the Secret: a variable may hold a token, and nothing there is expanded.
Table podVariables(const Options &options) {
  // The pods may have to wait for each other while the cluster grows.
  Table variables{{bootstrap::agentVariable, "3600"}};
  for (char **entry = environ; *entry; ++entry) {
    const std::string text = *entry;
    const size_t equals = text.find('=');
    if (equals != std::string::npos &&
        (text.starts_with("HPCM_") || text.starts_with("UCX_") || text.starts_with("OMP_")))
      variables[text.substr(0, equals)] = text.substr(equals + 1);
  }
  for (const std::string &name : options.exported)
    if (const char *value = std::getenv(name.c_str()))
      variables[name] = value;
  variables[secretVariable] = drawSecret();
  return variables;
}

class Writer {
public:
  explicit Writer(const Plan &plan)
      : plan(plan), options(plan.options), name(yamlString(plan.name)),
        labels(flowMapping({{runLabel, plan.run}})), resumes(!options.checkpointFolder.empty()) {}

  std::string write() {
    secret();
    out << "---\n";
    if (!options.files.empty()) {
      inputs();
      out << "---\n";
    }
    service();
    out << "---\n";
    job();
    return out.str();
  }

private:
  std::optional<std::string> option(const char *key) const {
    return batch::engineOption(options, key);
  }

  void head(const char *version, const char *kind, const std::string &objectName) {
    out << "apiVersion: " << version << "\nkind: " << kind << "\nmetadata:\n"
        << "  name: " << yamlString(objectName) << '\n';
    if (const auto space = option("namespace"))
      out << "  namespace: " << yamlString(*space) << '\n';
    out << "  labels: " << labels << '\n';
  }

  void secret() {
    head("v1", "Secret", plan.name);
    out << "immutable: true\nstringData:\n";
    for (const auto &[variable, value] : podVariables(options))
      out << "  " << yamlString(variable) << ": " << yamlString(value) << '\n';
  }

  /// Not in the other Secret, whose keys all become variables.
  void inputs() {
    head("v1", "Secret", plan.inputsName());
    out << "immutable: true\ndata:\n"
        << "  " << inputsKey << ": " << yamlBytes(packInputs(options)) << '\n';
  }

  void service() {
    head("v1", "Service", plan.name);
    out << "spec:\n"
        << "  clusterIP: None\n"
        << "  publishNotReadyAddresses: true\n"
        << "  selector: " << labels << '\n'
        << "  ports: [{name: coordinator, port: " << coordinatorPort << "}]\n";
  }

  void job() {
    head("batch/v1", "Job", plan.name);
    out << "spec:\n"
        << "  completionMode: Indexed\n"
        << "  completions: " << plan.pods << '\n'
        << "  parallelism: " << plan.pods << '\n'
        << "  ttlSecondsAfterFinished: 604800\n"
        << "  successPolicy: {rules: [{succeededIndexes: \"0\"}]}\n"
        << "  backoffLimit: " << (resumes ? options.mostRestarts : 0) << '\n';
    if (resumes)
      failurePolicy();
    out << "  template:\n"
        << "    metadata:\n"
        << "      labels: " << labels << '\n'
        << "    spec:\n";
    pod();
  }

  /// A pod that the cluster takes away is always replaced, and one that is stopped or killed within
  /// the limit. After any other failure a new pod would fail too.
  void failurePolicy() {
    out << "  podReplacementPolicy: Failed\n"
        << "  podFailurePolicy:\n"
        << "    rules:\n"
        << "    - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}\n"
        << "    - {action: FailJob, onExitCodes: {operator: NotIn, values: [" << preemptedStatus
        << ", " << 128 + SIGKILL << ", " << 128 + SIGTERM << "]}}\n";
  }

  void pod() {
    const int user = batch::engineNumber(options, "user", 1, INT32_MAX, 1000);
    const int grace = resumes || option("grace") ? batch::graceSeconds(options) : 10;
    // With a shared process namespace hpcm-run is not process 1, which signals treat specially.
    out << "      restartPolicy: Never\n"
        << "      subdomain: " << name << '\n'
        << "      terminationGracePeriodSeconds: " << grace << '\n'
        << "      shareProcessNamespace: true\n"
        << "      enableServiceLinks: false\n"
        << "      automountServiceAccountToken: false\n";
    if (const auto account = option("service-account"))
      out << "      serviceAccountName: " << yamlString(*account) << '\n';
    out << "      securityContext:\n"
        << "        runAsNonRoot: true\n"
        << "        runAsUser: " << user << '\n'
        << "        runAsGroup: " << user << '\n'
        << "        fsGroup: " << user << '\n'
        << "        fsGroupChangePolicy: OnRootMismatch\n"
        << "        seccompProfile: {type: RuntimeDefault}\n";
    placement();
    out << "      volumes:\n"
        << "      - {name: shared-memory, emptyDir: {medium: Memory}}\n";
    if (!plan.claim.empty())
      out << "      - {name: data, persistentVolumeClaim: {claimName: " << yamlString(plan.claim)
          << "}}\n";
    if (!options.files.empty())
      out << "      - {name: files, secret: {secretName: " << yamlString(plan.inputsName())
          << "}}\n";
    container();
  }

  void placement() {
    Table selector;
    for (const auto &[key, value] : options.engineOptions) {
      if (key != "node-selector")
        continue;
      const size_t equals = value.find('=');
      if (equals == std::string::npos)
        throw LaunchError("--engine-option node-selector needs LABEL=VALUE, not '" + value + "'");
      selector[value.substr(0, equals)] = value.substr(equals + 1);
    }
    if (!selector.empty())
      out << "      nodeSelector: " << flowMapping(selector) << '\n';
    if (options.placement == Options::Placement::Any)
      return;
    out << "      affinity:\n"
        << (options.placement == Options::Placement::Pack ? "        podAffinity:\n"
                                                          : "        podAntiAffinity:\n")
        << "          preferredDuringSchedulingIgnoredDuringExecution:\n"
        << "          - weight: 100\n"
        << "            podAffinityTerm:\n"
        << "              topologyKey: kubernetes.io/hostname\n"
        << "              labelSelector: {matchLabels: " << labels << "}\n";
  }

  void container() {
    out << "      containers:\n"
        << "      - name: " << containerName << '\n'
        << "        image: " << yamlString(options.image) << '\n'
        << "        command: [hpcm-run]\n"
        << "        args:\n";
    batch::Words added{"--engine-option", "role=pod"};
    if (!option("name"))
      batch::append(added, {"--engine-option", "name=" + plan.name});
    for (const std::string &word :
         withInputsRenamed(options, batch::argumentsAgain(options, added)))
      out << "        - " << literalArgument(word) << '\n';
    out << "        envFrom: [{secretRef: {name: " << name << "}}]\n"
        << "        securityContext:\n"
        << "          allowPrivilegeEscalation: false\n"
        << "          capabilities: {drop: [ALL]}\n"
        << "        volumeMounts:\n"
        << "        - {name: shared-memory, mountPath: /dev/shm}\n";
    if (!plan.claim.empty())
      out << "        - {name: data, mountPath: " << yamlString(plan.mountPath) << "}\n";
    if (!options.files.empty())
      out << "        - {name: files, mountPath: " << inputsMount << ", readOnly: true}\n";
    resources();
  }

  void resources() {
    Table limits;
    const auto forEachRank = [&](const std::string &resource, std::uint64_t amount) {
      if (amount > 0)
        limits[resource] = std::to_string(amount * plan.ranksPerPod);
    };
    forEachRank("cpu", options.cpusPerRank);
    forEachRank("memory", options.memoryPerRank);
    forEachRank(option("gpu-resource").value_or("nvidia.com/gpu"), options.gpusPerRank);
    for (const auto &[resource, amount] : options.resources)
      limits[resource] = std::to_string(std::llround(std::ceil(amount * plan.ranksPerPod)));
    Table requests = limits;
    requests.try_emplace("cpu", std::to_string(plan.ranksPerPod));
    out << "        resources:\n"
        << "          requests: " << flowMapping(requests) << '\n'
        << "          limits: " << flowMapping(limits) << '\n';
  }

  const Plan &plan;
  const Options &options;
  const std::string name;
  const std::string labels;
  const bool resumes;
  std::ostringstream out;
};

} // namespace

std::string manifest(const Plan &plan) { return Writer(plan).write(); }

} // namespace hpcm::launcher::kubernetes
