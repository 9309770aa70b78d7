// The {{name}} hook. run.sh builds this, and runs it with --tool, --cmd or, for events, no flag.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"
)

type arguments struct {
	Name string `json:"name"`
}

type payload struct {
	Event    string `json:"event"`
	ToolName string `json:"toolName"` // Set for tool events.
	Name     string `json:"name"`     // Set for command events.
}

func greet(name string) string {
	if name == "" {
		name = "world"
	}
	return "Hello, " + name + "!"
}

func onEvent(p payload) string {
	// To block a call, answer with a decision:
	// if p.Event == "pre_tool" && p.ToolName == "bash" {
	// 	return `{"decision": "deny", "reason": "No shell in this project."}`
	// }
	return "saw " + p.Event + " " + p.ToolName + p.Name // Plain text goes to the journal.
}

func readInput[T any]() (input T) {
	if err := json.NewDecoder(os.Stdin).Decode(&input); err != nil {
		log.Fatalf("stdin is not the expected JSON: %v", err)
	}
	return input
}

func main() {
	switch args := os.Args[1:]; {
	case len(args) > 0 && args[0] == "--cmd":
		// This runs in the hook's folder. For a typed path, first: os.Chdir(os.Getenv("SUPERAGENT_CWD"))
		fmt.Println(greet(strings.Join(args[1:], " ")))
	case len(args) > 0 && args[0] == "--tool":
		fmt.Println(greet(readInput[arguments]().Name))
	default:
		// With no flag it follows its input, so `/ih dev` can try the tool or an event.
		input := readInput[payload]()
		if input.Event == "" {
			fmt.Println(greet(input.Name))
		} else {
			fmt.Println(onEvent(input))
		}
	}
}
