package labels_test

import "github.com/krm-labels/krm-labels/pkg/labels"

func files(text string) []labels.File { return []labels.File{{Data: []byte(text)}} }
