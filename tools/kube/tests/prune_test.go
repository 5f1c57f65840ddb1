package tests

import (
	"fmt"
	"strings"

	"rules_krm/tests/harness"
)

func pruning(s site) {
	const role = `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "a b:ü", namespace: HERE}}`
	build := []string{namespace, configMap("stays", "a")}
	s.run(0, "apply", append(build, role, web(1), configMap("old", "a"), configMap("replaced", "a"), configMap("copied", "a"),
		configMap("taken", "a"), configMap("released", "a"), configMap("vanished", "a"))...)
	copied := func(name string) string {
		return strings.Replace(configMap(name, "a"), "name:", "annotations: {rules-krm/inventory: HERE/list}, name:", 1)
	}
	for _, name := range []string{"replaced", "copied", "vanished"} {
		s.change("DELETE", "configmaps/"+name, "")
	}
	for _, foreign := range []string{configMap("foreign", "a"), configMap("replaced", "a"), copied("copied"), copied("unlisted")} {
		s.change("POST", "configmaps", foreign)
	}
	s.change("APPLY", "configmaps/taken?fieldManager=flux&force=true", configMap("taken", "b"))
	s.change("PATCH", "configmaps/released", `{"metadata": {"annotations": null}}`)

	s.with("inventory", "").run(0, "diff").expect("0 pruned")
	s.readOnly().run(1, "diff", build...).expect("would be pruned ConfigMap HERE/old", "-  name: old", "3 pruned")
	s.readOnly().run(0, "apply -dry-run", build...).expect("would be pruned Deployment HERE/web")
	s.expectObjects("configmaps/old", webPath)
	s.run(0, "apply", build...).expect("pruned Deployment HERE/web\npruned ConfigMap HERE/old\npruned Role HERE/a b:ü\n", "3 pruned",
		"Leaving ConfigMap HERE/replaced", "flux has taken all its fields", "!vanished")
	s.expectObjects("!configmaps/old", "!"+webPath, "configmaps/stays", "configmaps/foreign", "configmaps/replaced", "configmaps/copied",
		"configmaps/unlisted", "configmaps/taken", "configmaps/released")
	harness.Expect(s.t, s.get("configmaps/list"), s.fill(`"objects":"/ConfigMap/HERE/stays\n/Namespace//HERE\n"`))
}

func movedObject(s site) {
	s.run(0, "apply", namespace, configMap("moves", "a"))
	other := s.with("inventory", s.namespace+"/other")
	other.run(0, "apply", configMap("moves", "a")).expect("changed ConfigMap HERE/moves (taken over from the inventory HERE/list)")
	s.run(0, "apply", namespace).expect("Leaving ConfigMap HERE/moves, since it belongs to the inventory HERE/other", "0 pruned")
	s.expectObjects("configmaps/moves")
	other.run(0, "apply", configMap("next", "a")).expect("pruned ConfigMap HERE/moves")
}

func pruningOfData(s site) {
	const second = "/api/v1/namespaces/HERE-second"
	s.run(0, "apply", namespace, strings.Replace(namespace, "HERE", "HERE-second", 1), claim, definition("Namespaced", ""), widget(""), configMap("a", "a"))
	s.run(0, "diff", widget(""), configMap("a", "a")).expect("0 pruned")
	s.run(0, "apply", widget("")).expect("1 pruned", "no longer has Namespace HERE-second, but it is kept", "PersistentVolumeClaim HERE/data, but", "-prune-data")
	s.expectObjects(second, "persistentvolumeclaims/data", crdPath)
	s.run(0, "apply -prune-data", widget("")).expect("pruned PersistentVolumeClaim HERE/data\npruned Namespace HERE-second\n", "since the Widget HERE/first would go with it")
	s.expectObjects("!"+second, "!persistentvolumeclaims/data", crdPath, widgetPath, "/api/v1/namespaces/HERE")

	s.run(1, "apply -prune-data").expect("the build is empty", "-allow-empty")
	s.run(2, "diff").expect("the build is empty")
	s.expectObjects(widgetPath)
	s.run(0, "apply -allow-empty").expect("pruned Widget HERE/first\n", "1 pruned")
	s.run(0, "apply -allow-empty -prune-data").expect("pruned CustomResourceDefinition", "since the ConfigMap HERE/list would go with it")
	s.expectObjects("!"+crdPath, "configmaps/list", "/api/v1/namespaces/HERE")
}

func failureMidway(s site) {
	s.run(1, "apply", configMap("a", "a")).expect("the namespace of the inventory, ConfigMap HERE/list, does not exist")
	s.run(0, "apply", namespace, configMap("old", "a"))
	s.run(1, "apply", namespace, configMap("new", "a"), configMap("BAD", "a"), configMap("worse", "[]"), web(1)).
		expect("created ConfigMap HERE/new", "ConfigMap HERE/BAD: ", "ConfigMap HERE/worse: ", "nothing was pruned")
	s.expectObjects("configmaps/old", "!"+webPath)
	s.run(1, "apply", namespace, widget(""), web(1)).expect("created Deployment", "serves no Widget in HERE.example.com/v1", "nothing was pruned")
	s.run(1, "apply", namespace, definition("Namespaced", ""), strings.Replace(widget(""), "/v1", "/v2", 1)).expect("does not serve HERE.example.com/v2")
	s.run(1, "apply", namespace, configMap("a/b", "a")).expect("ConfigMap HERE/a/b may not contain '/'")
	s.run(1, "apply", namespace, strings.Replace(configMap("a", "a"), "HERE", "two words", 1)).expect("ConfigMap two words/a: ")
	s.run(0, "apply", namespace).expect("pruned Deployment HERE/web\npruned ConfigMap HERE/new\npruned ConfigMap HERE/old\n")
}

func inventoryFormats(s site) {
	s.with("inventory", "").run(0, "apply", namespace)
	// This is version 1, which every later release must read.
	const stored = `{apiVersion: v1, kind: ConfigMap, metadata: {name: list}, data: {format: %s, objects: "/ConfigMap/HERE/old\ngone.example.com/Gone/HERE/a%%20b\n%s"}}`
	s.change("POST", "configmaps", configMap("list", "mine"))
	s.run(1, "apply", namespace).expect("is no inventory")
	s.change("PUT", "configmaps/list", fmt.Sprintf(stored, "rules_krm inventory 2", ""))
	s.run(1, "apply", namespace).expect("the format 2", "Upgrade")
	s.change("PUT", "configmaps/list", fmt.Sprintf(stored, "rules_krm inventory 1", "half/a/line"))
	s.run(1, "apply", namespace).expect(`"half/a/line" is not`)
	s.change("PUT", "configmaps/list", fmt.Sprintf(stored, "rules_krm inventory 1", ""))
	s.change("APPLY", "configmaps/old?fieldManager=rules_krm", strings.Replace(configMap("old", "a"), "name:", "annotations: {rules-krm/inventory: HERE/list}, name:", 1))
	s.run(1, "apply", namespace, configMap("list", "a")).expect("which is also its inventory")
	s.run(0, "apply", namespace).expect("pruned ConfigMap HERE/old")
}

func deletion(s site) {
	s.run(0, "delete", namespace).expect("nothing to delete")
	s.run(0, "apply", namespace, web(1), configMap("dropped", "a"), configMap("moved", "a"))
	plain := s.with("inventory", "")
	plain.run(0, "apply", configMap("moved", "a"))
	s.change("POST", "configmaps", configMap("foreign", "a"))
	build := []string{namespace, web(1), configMap("foreign", "a")}
	answering := func(status int, answer string) said {
		command := s.command("delete", build...)
		command.Stdin = strings.NewReader(answer)
		return s.finish(status, command)
	}
	for _, answer := range []string{"", "\n", "no\n"} {
		answering(1, answer).expect("  ConfigMap HERE/dropped\n  Namespace HERE, with all that it holds\n  Deployment HERE/web\n  ConfigMap HERE/list, the inventory\n", "nothing was deleted")
	}
	s.expectObjects(webPath, "configmaps/dropped", "configmaps/list")
	answering(0, "yes\r\n").expect("deleted Deployment HERE/web\ndeleted ConfigMap HERE/dropped\ndeleted Namespace HERE\ndeleted ConfigMap HERE/list")
	s.expectObjects("!"+webPath, "!configmaps/dropped", "!configmaps/list", "!/api/v1/namespaces/HERE", "configmaps/foreign", "configmaps/moved")
	plain.run(0, "delete -yes", configMap("moved", "a"), configMap("foreign", "a")).expect("deleted ConfigMap HERE/moved", "!Type yes")
	s.expectObjects("configmaps/foreign", "!configmaps/moved")
}
