package finding

import "slices"

// The codes are part of the compatibility promise: add to them, and never rename one.
const (
	SelectorMismatch = "selector-mismatch"
	SelectorEmptied  = "selector-emptied"
	InvalidLabel     = "invalid-label"
	UpdateRejected   = "update-rejected"
	RenameConflict   = "rename-conflict"
	LabelMissing     = "label-missing"
	LabelNotAllowed  = "label-not-allowed"

	ImmutablePlace         = "immutable-place"
	SelectorLosesPods      = "selector-loses-pods"
	SelectorGainsPods      = "selector-gains-pods"
	SelectorCutover        = "selector-cutover"
	SelectorOverlaps       = "selector-overlaps"
	SelectorAmbiguous      = "selector-ambiguous"
	LabelRead              = "label-read"
	PodsForbidden          = "pods-forbidden"
	BudgetsOverlap         = "budgets-overlap"
	SchedulingPinned       = "scheduling-pinned"
	BaselineUnmatched      = "baseline-unmatched"
	BaselineIncomplete     = "baseline-incomplete"
	MoveUnfinished         = "move-unfinished"
	ServiceWithoutSelector = "service-without-selector"
	ValueNotString         = "value-not-string"
	DuplicateKey           = "duplicate-key"
	NoTarget               = "no-target"
	NoRoom                 = "no-room"
	Encrypted              = "encrypted"
	FileSkipped            = "file-skipped"
	PodRelabelled          = "pod-relabelled"
	WebhookSelectsItself   = "webhook-selects-itself"

	LabelSet         = "label-set"
	ImmutableAdded   = "immutable-added"
	ValueQuoted      = "value-quoted"
	SelectorKept     = "selector-kept"
	TemplateKept     = "template-kept"
	TemplateInferred = "template-inferred"
	WebhookReach     = "webhook-reach"
	SelectsNothing   = "selects-nothing"
	NoTemplate       = "no-template"
	PlaceholderLeft  = "placeholder-left"
)

// Definition says what a code stands for.
type Definition struct {
	// Code is as in Finding.Code.
	Code string `json:"code"`
	// Severity is the code's own, which a config's warn list raises from info to warning.
	Severity Severity `json:"severity"`
	// Description is one sentence, without its full stop.
	Description string `json:"description"`
}

var definitions = []Definition{
	{SelectorMismatch, SeverityError, "A workload's selector does not match its own template"},
	{SelectorEmptied, SeverityError, "A removal would leave a selector empty"},
	{InvalidLabel, SeverityError, "A key, value or selector that the API server refuses"},
	{UpdateRejected, SeverityError, "An immutable place differs from what is live"},
	{RenameConflict, SeverityError, "A map has both the old and the new key, with different values"},
	{LabelMissing, SeverityError, "A required label is absent"},
	{LabelNotAllowed, SeverityError, "A required label has a value that is not allowed"},

	{ImmutablePlace, SeverityWarning, "A label that changes sits in an immutable place"},
	{SelectorLosesPods, SeverityWarning, "A selector stops selecting pods, objects or namespaces"},
	{SelectorGainsPods, SeverityWarning, "A selector starts selecting other pods, objects or namespaces"},
	{SelectorCutover, SeverityWarning, "A selector fits a workload's new pods but not its running ones"},
	{SelectorOverlaps, SeverityWarning, "A workload's selector selects the pods of another workload"},
	{SelectorAmbiguous, SeverityWarning, "A selector is left because its pods got different values"},
	{LabelRead, SeverityWarning, "A key that a reader names is removed or renamed away"},
	{PodsForbidden, SeverityWarning, "A Namespace's Pod Security level no longer admits a pod template"},
	{BudgetsOverlap, SeverityWarning, "Pods come under two PodDisruptionBudgets, which blocks their eviction"},
	{SchedulingPinned, SeverityWarning, "pin put back how pods pick their nodes"},
	{BaselineUnmatched, SeverityWarning, "No object of the baseline matches one of the input"},
	{BaselineIncomplete, SeverityWarning, "A kind could not be listed, so the baseline lacks it"},
	{MoveUnfinished, SeverityWarning, "A move of the live objects has begun and not ended"},
	{ServiceWithoutSelector, SeverityWarning, "A Service has no selector and gets none"},
	{ValueNotString, SeverityWarning, "A label has no value, or one that quotes can't mend"},
	{DuplicateKey, SeverityWarning, "A key is twice in one map"},
	{NoTarget, SeverityWarning, "A rule's targets or an entry of places match nothing"},
	{NoRoom, SeverityWarning, "An included template can't hold labels"},
	{Encrypted, SeverityWarning, "A SOPS-encrypted document is left as it is"},
	{FileSkipped, SeverityWarning, "A file that can't be read is passed over"},
	{PodRelabelled, SeverityWarning, "Labels change on a Pod that a controller or webhook looks after"},
	{WebhookSelectsItself, SeverityWarning, "A webhook that fails closed selects the pods that serve it"},

	{LabelSet, SeverityInfo, "A map was changed"},
	{ImmutableAdded, SeverityInfo, "A key was added to an immutable place"},
	{ValueQuoted, SeverityInfo, "An unquoted entry was put in quotes"},
	{SelectorKept, SeverityInfo, "A selector was left as it is"},
	{TemplateKept, SeverityInfo, "A template did not get a key, because its object has that key elsewhere"},
	{TemplateInferred, SeverityInfo, "A pod template was recognised in an unknown kind"},
	{WebhookReach, SeverityInfo, "Which pods a webhook's selectors let through"},
	{SelectsNothing, SeverityInfo, "A selector matches nothing in view"},
	{NoTemplate, SeverityInfo, "includeTemplates found no template in a custom kind"},
	{PlaceholderLeft, SeverityInfo, "A label still holds a ${VAR} placeholder"},
}

// Definitions lists every code: errors, then warnings, then infos.
func Definitions() []Definition { return slices.Clone(definitions) }

// SeverityOf returns the severity of a code, or "" for one that does not exist.
func SeverityOf(code string) Severity {
	if i := slices.IndexFunc(definitions, func(d Definition) bool { return d.Code == code }); i >= 0 {
		return definitions[i].Severity
	}
	return ""
}
