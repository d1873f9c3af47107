package kinds

// readerKinds has a row for each custom kind that only reads other objects' labels.
func readerKinds() []row {
	const (
		security, networking = "security.istio.io", "networking.istio.io"
		gateway, monitoring  = "gateway.networking.k8s.io", "monitoring.coreos.com"
		listeners            = "spec/listeners[]/allowedRoutes/namespaces/selector/matchLabels"
	)
	mesh := func(path string) specs { return reader(Pods, path).scoped(MeshNamespaces) }
	monitor := func(selects string) specs { return otherSelector(selects, matchLabels).scoped(MonitorNamespaces) }
	return []row{
		{security, "AuthorizationPolicy", mesh(matchLabels), ""},
		{security, "PeerAuthentication", reader(Pods, matchLabels), ""},
		{security, "RequestAuthentication", mesh(matchLabels), ""},
		{"telemetry.istio.io", "Telemetry", reader(Pods, matchLabels), ""},
		{"extensions.istio.io", "WasmPlugin", mesh(matchLabels), ""},
		{networking, "ProxyConfig", reader(Pods, matchLabels), ""},
		{networking, "Sidecar", reader(Pods, "spec/workloadSelector/labels"), ""},
		{networking, "ServiceEntry", reader(Pods, "spec/workloadSelector/labels"), ""},
		{networking, "EnvoyFilter", mesh("spec/workloadSelector/labels"), ""},
		{networking, "Gateway", reader(Pods, "spec/selector").scoped(GatewayPods), ""},
		{networking, "DestinationRule", join(
			reader(Pods, "spec/subsets[]/labels").scoped(HostService), reader(Pods, "spec/workloadSelector/matchLabels"),
		), "A subset selects among the pods of the Service that `host` names."},
		{"cilium.io", "CiliumNetworkPolicy", ciliumRules(OwnNamespace), "Keys may have a source, as in `k8s:app`."},
		{"cilium.io", "CiliumClusterwideNetworkPolicy", ciliumRules(AllNamespaces), "The same."},
		{gateway, "Gateway", join(
			reader("Namespace", listeners), reader("Namespace", "spec/allowedListeners/namespaces/selector/matchLabels"),
		), ""},
		{gateway, "ListenerSet", reader("Namespace", listeners), ""},
		{monitoring, "PodMonitor", join(monitor(Pods), keyNames(Selected, "spec/jobLabel", "spec/podTargetLabels[]")), ""},
		{monitoring, "ServiceMonitor", join(
			monitor("Service"), keyNames(Selected, "spec/jobLabel", "spec/targetLabels[]"), keyNames(PodsOfSelected, "spec/podTargetLabels[]"),
		), ""},
		{monitoring, "Probe", reader("Ingress", "spec/targets/ingress/selector/matchLabels").scoped(MonitorNamespaces), ""},
	}
}

func ciliumRules(scope Scope) specs {
	var list specs
	for _, holder := range []string{"spec", "specs[]"} {
		for _, path := range []string{
			"endpointSelector", "ingress[]/fromEndpoints[]", "ingressDeny[]/fromEndpoints[]", "egress[]/toEndpoints[]", "egressDeny[]/toEndpoints[]",
		} {
			list = join(list, reader(Pods, holder+"/"+path+"/matchLabels"))
		}
	}
	return list.scoped(scope).spelt(CiliumKeys)
}

// operatorPicks is a Prometheus operator's selector of a kind, and that of the namespaces to look in.
func operatorPicks(selector func(selects, path string) specs, kind, field string) specs {
	return join(
		selector(kind, "spec/"+field+"Selector/matchLabels").within(PeerNamespaces, field+"NamespaceSelector"),
		reader("Namespace", "spec/"+field+"NamespaceSelector/matchLabels"),
	)
}

// admissionSelectors is the two selectors of a webhook, an admission policy or its binding.
func admissionSelectors(selector func(selects, path string) specs, holder string) specs {
	return join(
		selector(Anything, holder+"/objectSelector/matchLabels").within(AdmissionNamespaces, "namespaceSelector"),
		selector("Namespace", holder+"/namespaceSelector/matchLabels"),
	)
}
