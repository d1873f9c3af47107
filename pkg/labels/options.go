package labels

import "fmt"

// Options are the settings of a run that are no part of its config.
type Options struct {
	// Verbose gives each info a finding of its own. Without it, each code has one total.
	Verbose bool
	// Namespace is that of objects that name none. Apply reads it only with a baseline.
	Namespace string
	// Prune takes the objects that are only in the baseline to be deleted by the apply.
	Prune bool
	// ApplyMode is read off each live object when it is empty.
	ApplyMode ApplyMode
	// WritesBack says that the output replaces the files. A SOPS-encrypted document is then left as it is.
	WritesBack bool
	// KeepGoing makes a file that can't be read a warning, and leaves it as it is.
	KeepGoing bool
	// Inputs may be nil.
	Inputs *Inputs
}

// ApplyMode is how the manifests are applied, which decides the fate of keys that only live objects have.
type ApplyMode string

// The modes of kubectl apply.
const (
	ClientSide ApplyMode = "client"
	ServerSide ApplyMode = "server"
)

// Inputs is what a run reads besides its files.
type Inputs struct {
	// Baseline is what is live, for Apply. Check and Pin take it as an argument.
	Baseline []File
	// CRDs teach their kinds, as do those among the files and the baseline.
	CRDs []File
	// Patches has the names of the files that a kustomization uses as patches. They get no new keys.
	Patches []string
	// Findings are those of gathering the inputs. They are judged together with the run's own.
	Findings []Finding
}

func (o Options) validate() error {
	if o.ApplyMode != "" && o.ApplyMode != ClientSide && o.ApplyMode != ServerSide {
		return fmt.Errorf("the apply mode %q is neither %s nor %s", o.ApplyMode, ClientSide, ServerSide)
	}
	return nil
}
