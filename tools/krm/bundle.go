package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"rules_krm/tools/internal/bundle"
)

// bundleAction takes the label, the directory, --hooks=CHOICE, and a file with a line of JSON for each part.
func bundleAction(args []string) error {
	lines, err := readParams(args[min(len(args), 3):])
	if err != nil {
		return err
	}
	label, dir := args[0], args[1]
	choice := bundle.HookChoice(strings.TrimPrefix(args[2], "--hooks="))
	var parts []bundle.Part
	err = json.Unmarshal([]byte("["+strings.Join(lines, ",")+"]"), &parts)
	if err == nil {
		err = bundle.Build(dir, parts, choice)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", label, err)
	}
	return nil
}
