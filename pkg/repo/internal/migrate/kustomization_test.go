package migrate

import "testing"

func TestTheKustomizationKeepsItsCommentsAndLayout(t *testing.T) {
	for text, want := range map[string]string{
		"resources:\n  - a.yaml\ncommonLabels: # owner\n  a: b\n\n# next\nnamePrefix: p\n": "resources:\n  - a.yaml\n# owner\ntransformers:\n  - labels.yaml\n\n# next\nnamePrefix: p\n",
		"\uFEFFcommonLabels: {a: b}\r\nlabels:\r\n- pairs: {c: d}":                         "\uFEFFtransformers:\r\n- labels.yaml\r\n",
		"transformers: [b.yaml] # mine\ncommonLabels: {a: b}\n":                            "transformers: [labels.yaml, b.yaml] # mine\n",
		"transformers: [] # none\nnamePrefix: p\ncommonLabels: {a: b}\n":                   "# none\ntransformers:\n- labels.yaml\nnamePrefix: p\n",
		"---\n  commonLabels:\n    a: b\n  transformers:\n  # first\n  - b.yaml\n...\n":    "---\n  transformers:\n  - labels.yaml\n  # first\n  - b.yaml\n...\n",
	} {
		got, err := (&kustomization{text: []byte(text)}).withTransformer("labels.yaml")
		if err != nil || string(got) != want {
			t.Errorf("%q\ngot  %q, %v\nwant %q", text, got, err, want)
		}
	}
}
