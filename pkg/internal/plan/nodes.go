package plan

import (
	"github.com/krm-labels/krm-labels/pkg/internal/model"
	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

func pairsNode(pairs model.Set) *yamledit.Node {
	n := yamledit.NewMap()
	for _, pair := range pairs {
		n.Content = append(n.Content, yamledit.NewString(pair.Key), yamledit.NewString(pair.Value))
	}
	return n
}

func selectorNode(s model.State) *yamledit.Node {
	n := yamledit.NewMap()
	if len(s.Pairs) > 0 {
		n.Content = append(n.Content, yamledit.NewString("matchLabels"), pairsNode(s.Pairs))
	}
	if len(s.Expressions()) > 0 {
		n.Content = append(n.Content, yamledit.NewString("matchExpressions"), expressionsNode(s))
	}
	return n
}

func expressionsNode(s model.State) *yamledit.Node {
	list := yamledit.NewList()
	for _, e := range s.Expressions() {
		n := pairsNode(model.Set{{Key: "key", Value: e.Key}, {Key: "operator", Value: string(e.Operator)}})
		if len(e.Values) > 0 {
			values := yamledit.NewList()
			for _, value := range e.Values {
				values.Content = append(values.Content, yamledit.NewString(value))
			}
			n.Content = append(n.Content, yamledit.NewString("values"), values)
		}
		list.Content = append(list.Content, n)
	}
	return list
}
