package finding

// The codes are part of the compatibility promise: add to them, and never rename one.
const (
	SelectorMismatch = "selector-mismatch"
	SelectorEmptied  = "selector-emptied"
	InvalidLabel     = "invalid-label"
	UpdateRejected   = "update-rejected"

	ImmutablePlace         = "immutable-place"
	SelectorLosesPods      = "selector-loses-pods"
	SelectorGainsPods      = "selector-gains-pods"
	SelectorOverlaps       = "selector-overlaps"
	ServiceWithoutSelector = "service-without-selector"
	ValueNotString         = "value-not-string"
	DuplicateKey           = "duplicate-key"
	NoTarget               = "no-target"
	PodRelabelled          = "pod-relabelled"
	WebhookSelectsItself   = "webhook-selects-itself"

	LabelSet         = "label-set"
	ImmutableAdded   = "immutable-added"
	ValueQuoted      = "value-quoted"
	SelectorKept     = "selector-kept"
	TemplateInferred = "template-inferred"
	WebhookReach     = "webhook-reach"
)

// Severities gives the severity of every code.
var Severities = map[string]Severity{
	SelectorMismatch: Error,
	SelectorEmptied:  Error,
	InvalidLabel:     Error,
	UpdateRejected:   Error,

	ImmutablePlace:         Warning,
	SelectorLosesPods:      Warning,
	SelectorGainsPods:      Warning,
	SelectorOverlaps:       Warning,
	ServiceWithoutSelector: Warning,
	ValueNotString:         Warning,
	DuplicateKey:           Warning,
	NoTarget:               Warning,
	PodRelabelled:          Warning,
	WebhookSelectsItself:   Warning,

	LabelSet:         Info,
	ImmutableAdded:   Info,
	ValueQuoted:      Info,
	SelectorKept:     Info,
	TemplateInferred: Info,
	WebhookReach:     Info,
}
