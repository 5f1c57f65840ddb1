package sops

import (
	"encoding/base64"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

func TestEncryptedValuesAreFoundInEveryForm(t *testing.T) {
	const value = "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]"
	encoded := base64.StdEncoding.EncodeToString([]byte("password: " + value + "\n"))
	fill := strings.NewReplacer("VALUE", value, "ENCODED", encoded)
	for text, want := range map[string]string{
		`{kind: Secret, data: {a: YQ==, db.yaml: ENCODED}}`:                           "data.db.yaml",
		`{kind: Secret, data: {a: "VALUE"}}`:                                          "data.a",
		`{kind: Secret, stringData: {a: "ENC[PKCS7,MIIB]"}}`:                          "stringData.a",
		`{kind: ConfigMap, binaryData: {a: ENCODED}}`:                                 "binaryData.a",
		`{kind: Pod, spec: {containers: [{env: [{name: A, value: "VALUE"}]}]}}`:       "spec.containers.env.value",
		`{kind: ConfigMap, data: {help: "Values look like ENC[...] until then."}}`:    "",
		`{kind: ConfigMap, data: {script: "grep 'ENC[AES256_GCM' file", a: ENCODED}}`: "",
		`{kind: CustomResourceDefinition, spec: {description: "Such as VALUE"}}`:      "",
		`{metadata: {annotations: {rules-krm/encrypted: keep}}, data: {a: "VALUE"}}`:  "",
	} {
		if got := EncryptedField(yaml.MustParse(fill.Replace(text)).YNode()); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestTheQuickLookMissesNoOffset(t *testing.T) {
	for _, before := range []string{"", "a", "a=", "a: ", "\xff", "\xff\xff"} {
		if !MayBeIn(base64.StdEncoding.AppendEncode(nil, []byte(before+"ENC[AES256_GCM"))) {
			t.Errorf("it is missed after %q", before)
		}
	}
}
