package kinds

// readerKinds has a row for each custom kind that only reads other objects' labels.
func readerKinds() []row {
	const (
		security, networking = "security.istio.io", "networking.istio.io"
		gateway, monitoring  = "gateway.networking.k8s.io", "monitoring.coreos.com"
		cilium               = "cilium.io"
		listeners            = "spec/listeners[]/allowedRoutes/namespaces/selector/matchLabels"
	)
	mesh := func(path string) specs { return reader(Pods, path).scoped(MeshNamespaces) }
	monitor := func(selects string) specs { return otherSelector(selects, matchLabels).scoped(MonitorNamespaces) }
	sources := func(protocol string) specs {
		return reader(Pods, "spec/"+protocol+"[]/match[]/sourceLabels").within(NamedNamespace, "sourceNamespace")
	}
	services := func() specs { return reader("Service", "spec/serviceSelector/matchLabels").scoped(AllNamespaces) }
	return []row{
		{security, "AuthorizationPolicy", mesh(matchLabels), ""},
		{security, "PeerAuthentication", reader(Pods, matchLabels), ""},
		{security, "RequestAuthentication", mesh(matchLabels), ""},
		{"telemetry.istio.io", "Telemetry", reader(Pods, matchLabels), ""},
		{"extensions.istio.io", "WasmPlugin", mesh(matchLabels), ""},
		{"extensions.istio.io", "TrafficExtension", mesh(matchLabels), ""},
		{networking, "ProxyConfig", reader(Pods, matchLabels), ""},
		{networking, "Sidecar", reader(Pods, "spec/workloadSelector/labels"), ""},
		{networking, "ServiceEntry", reader(Pods, "spec/workloadSelector/labels"), ""},
		{networking, "EnvoyFilter", mesh("spec/workloadSelector/labels"), ""},
		{networking, "Gateway", reader(Pods, "spec/selector").scoped(GatewayPods), ""},
		{networking, "DestinationRule", join(
			reader(Pods, "spec/subsets[]/labels").scoped(HostService), reader(Pods, "spec/workloadSelector/matchLabels"),
		), "A subset selects among the pods of the Service that `host` names."},
		{networking, "VirtualService", join(sources("http"), sources("tcp"), sources("tls")), ""},
		{cilium, "CiliumNetworkPolicy", ciliumRules(OwnNamespace), "The same under `specs[]`, and in `ingressDeny` and `egressDeny`. Keys may have a source, as in `k8s:app`."},
		{cilium, "CiliumClusterwideNetworkPolicy", ciliumRules(AllNamespaces), "The same."},
		{cilium, "CiliumEgressGatewayPolicy", join(
			reader(Pods, "spec/selectors[]/podSelector/matchLabels").within(AdmissionNamespaces, "namespaceSelector").spelt(CiliumKeys),
			reader("Namespace", "spec/selectors[]/namespaceSelector/matchLabels"),
		), ""},
		{cilium, "CiliumLocalRedirectPolicy", reader(Pods, "spec/redirectBackend/localEndpointSelector/matchLabels"), ""},
		{cilium, "CiliumLoadBalancerIPPool", services(), ""},
		{cilium, "CiliumL2AnnouncementPolicy", services(), ""},
		{gateway, "Gateway", join(
			reader("Namespace", listeners), reader("Namespace", "spec/allowedListeners/namespaces/selector/matchLabels"),
		), ""},
		{gateway, "ListenerSet", reader("Namespace", listeners), ""},
		{"gateway.networking.x-k8s.io", "XListenerSet", reader("Namespace", listeners), ""},
		{monitoring, "PodMonitor", join(monitor(Pods), keyNames(Selected, "spec/jobLabel", "spec/podTargetLabels[]")), ""},
		{monitoring, "ServiceMonitor", join(
			monitor("Service"), keyNames(Selected, "spec/jobLabel", "spec/targetLabels[]"), keyNames(PodsOfSelected, "spec/podTargetLabels[]"),
		), ""},
		{monitoring, "Probe", reader("Ingress", "spec/targets/ingress/selector/matchLabels").scoped(MonitorNamespaces), ""},
	}
}

func ciliumRules(scope Scope) specs {
	endpoints := func(path string) specs { return reader(Pods, path+"/matchLabels").scoped(scope).spelt(CiliumKeys) }
	var list specs
	for _, rule := range []string{"spec", "specs[]"} {
		list = join(list, endpoints(rule+"/endpointSelector"))
		for _, effect := range []string{"", "Deny"} {
			ingress, egress := rule+"/ingress"+effect+"[]", rule+"/egress"+effect+"[]"
			list = join(list,
				endpoints(ingress+"/fromEndpoints[]"), endpoints(ingress+"/fromRequires[]"),
				endpoints(egress+"/toEndpoints[]"), endpoints(egress+"/toRequires[]"),
				reader("Service", egress+"/toServices[]/k8sServiceSelector/selector/matchLabels").within(NamedNamespace, "namespace"),
			)
		}
	}
	return list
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
