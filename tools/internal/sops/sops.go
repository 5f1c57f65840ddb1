// Package sops finds the values that sops has encrypted, and that nothing has decrypted since.
package sops

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/lazy"
	"rules_krm/tools/internal/secrets"
	"rules_krm/tools/internal/yamltext"
)

// keepAnnotation marks a resource whose reader decrypts it.
const keepAnnotation = "rules-krm/encrypted"

// The cures for a resource that has an encrypted field.
const (
	KeepAdvice = "If the program that reads it decrypts it, give it the annotation " + keepAnnotation + ": keep."
	Cure       = "Decrypt the file in the build, with a sensitive program such as sops. " + KeepAdvice
)

// ciphertext matches a value of sops anywhere in a text, and a whole text of that form with any other cipher.
var ciphertext = lazy.Regexp(`ENC\[AES256_GCM,data:[^\]\s]*\]|^ENC\[[A-Z0-9_]+,[^\]]*\]\s*$`)

// MayBeIn spares most resources their parsing. It looks for "ENC[", and for its base64 at each of the three offsets.
func MayBeIn(text []byte) bool {
	return slices.ContainsFunc([]string{"ENC[", "RU5DW", "VOQ1", "FTkNb"}, func(start string) bool {
		return bytes.Contains(text, []byte(start))
	})
}

// IsWhole reports whether sops has encrypted the resource as a file, which Flux can decrypt.
func IsWhole(resource *yaml.Node) bool {
	return yamltext.Text(yamltext.Field(resource, "sops"), "mac") != ""
}

// EncryptedField returns the keys on the way to the first encrypted value, or "" if there is none.
func EncryptedField(resource *yaml.Node) string {
	// A CRD's descriptions may quote such a value.
	isDefinition := yamltext.Text(resource, yaml.KindField) == "CustomResourceDefinition"
	if resource == nil || isDefinition || yamltext.Text(yamltext.Annotations(resource), keepAnnotation) == "keep" {
		return ""
	}
	var field string
	yamltext.Walk(yamltext.Value(resource), func(trail yamltext.Trail, node *yaml.Node) {
		if field == "" && isEncrypted(resource, trail, node.Value) {
			field = strings.Join(trail.Keys(), ".")
		}
	})
	return field
}

func isEncrypted(resource *yaml.Node, trail yamltext.Trail, text string) bool {
	if len(trail) == 2 && isBase64(resource, trail[0].Key()) {
		// What is no base64 is judged as it stands.
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			text = string(decoded)
		}
	}
	return strings.Contains(text, "ENC[") && ciphertext().MatchString(text)
}

func isBase64(resource *yaml.Node, field string) bool {
	return field == "binaryData" || field == "data" && secrets.IsSecret(resource)
}
