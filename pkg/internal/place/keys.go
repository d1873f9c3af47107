package place

import "strings"

// IsJobKey reports whether the API server adds the label to a Job's template.
func IsJobKey(key string) bool {
	name := strings.TrimPrefix(key, "batch.kubernetes.io/")
	return name == "controller-uid" || name == "job-name"
}

// IsControllerKey reports whether pods get the label from their controller, not from a manifest.
func IsControllerKey(key string) bool {
	switch key {
	case "pod-template-hash", "rollouts-pod-template-hash", "controller-revision-hash", "pod-template-generation",
		"statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index", "batch.kubernetes.io/job-completion-index":
		return true
	}
	return IsJobKey(key)
}
