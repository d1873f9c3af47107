package place

import (
	"slices"
	"strings"

	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// specs is what the tables are written in.
type specs []Spec

func join(parts ...specs) specs { return slices.Concat(parts...) }

// locked gives the lock to each place that has none yet.
func (list specs) locked(lock Lock) specs {
	for i := range list {
		if list[i].lock == Open {
			list[i].lock = lock
		}
	}
	return list
}

func (list specs) off() specs {
	for i := range list {
		list[i].Off = true
	}
	return list
}

func (list specs) scoped(scope func(*yamledit.Node) *Scope) specs {
	for i := range list {
		list[i].scope = scope
	}
	return list
}

// template takes the path of a map that must exist, and the path that is created below it.
func template(role Role, existing, created string) specs {
	return specs{newSpec(role, existing+"/"+created, strings.Count(created, "/")+1)}
}

func jobs(path string) specs   { return template(JobTemplate, path, "metadata/labels") }
func claims(path string) specs { return template(ClaimTemplate, path, "metadata/labels") }

// pods is a whole pod template: its labels, and the selectors in its spec.
func pods(path string) specs {
	return join(template(PodTemplate, path, "metadata/labels"), podSelectors(path+"/spec"))
}

func ownSelector(path string) specs { return specs{newSelector(OwnSelector, Pods, path)} }
func podSelector(path string) specs { return specs{newSelector(PodSelector, Pods, path)} }

// otherSelector takes "" for a kind whose labels are never in the input, such as nodes.
func otherSelector(selects, path string) specs {
	return specs{newSelector(OtherSelector, selects, path)}
}

const (
	required  = "/requiredDuringSchedulingIgnoredDuringExecution"
	preferred = "/preferredDuringSchedulingIgnoredDuringExecution[]"
)

func podSelectors(podSpec string) specs {
	list := podSelector(podSpec + "/topologySpreadConstraints[]/labelSelector/matchLabels")
	for _, affinity := range []string{"/affinity/podAffinity", "/affinity/podAntiAffinity"} {
		for _, term := range []string{required + "[]", preferred + "/podAffinityTerm"} {
			list = join(list, peer(podSpec+affinity+term, "labelSelector"))
		}
	}
	return list
}

// peer is a pod selector with a namespaceSelector beside it.
func peer(holder, key string) specs {
	return join(
		podSelector(holder+"/"+key+"/matchLabels").scoped(peerScope),
		otherSelector("Namespace", holder+"/namespaceSelector/matchLabels"),
	)
}
