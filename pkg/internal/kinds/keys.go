package kinds

import "strings"

// NamespaceNameLabel is set by the API server on every namespace.
const NamespaceNameLabel = "kubernetes.io/metadata.name"

const (
	jobPrefix    = "batch.kubernetes.io/"
	revisionHash = "controller-revision-hash"
)

// IsJobKey reports whether the API server adds the label to a Job's template.
func IsJobKey(key string) bool {
	name := strings.TrimPrefix(key, jobPrefix)
	return name == "controller-uid" || name == "job-name"
}

// ControllerLabel is a label that pods get from their controller, not from a manifest.
type ControllerLabel struct {
	Key string
	// Value is "*" for any value, and NAME-* for NAME with any suffix after a dash.
	Value string
}

// ControllerLabels returns the labels that the pods of a workload get.
func ControllerLabels(kind, name string) []ControllerLabel {
	ofJob := func(job string) []ControllerLabel {
		return []ControllerLabel{
			{"job-name", job}, {jobPrefix + "job-name", job},
			{"controller-uid", "*"}, {jobPrefix + "controller-uid", "*"}, {jobPrefix + "job-completion-index", "*"},
		}
	}
	switch kind {
	case "Deployment":
		return []ControllerLabel{{"pod-template-hash", "*"}}
	case "Rollout":
		return []ControllerLabel{{"rollouts-pod-template-hash", "*"}}
	case "DaemonSet":
		return []ControllerLabel{{revisionHash, "*"}, {"pod-template-generation", "*"}}
	case "StatefulSet":
		return []ControllerLabel{{revisionHash, name + "-*"}, {"statefulset.kubernetes.io/pod-name", name + "-*"}, {"apps.kubernetes.io/pod-index", "*"}}
	case "Job":
		return ofJob(name)
	case "CronJob":
		return ofJob(name + "-*")
	}
	return nil
}

// IsControllerKey reports whether key is that of any ControllerLabel.
func IsControllerKey(key string) bool {
	switch key {
	case "pod-template-hash", "rollouts-pod-template-hash", revisionHash, "pod-template-generation",
		"statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index", jobPrefix + "job-completion-index":
		return true
	}
	return IsJobKey(key)
}
