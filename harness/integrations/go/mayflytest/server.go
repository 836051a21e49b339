package mayflytest

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

var (
	starting     sync.Once
	startError   error
	watchProject sync.Once
	// The server lasts as long as this pipe, which the garbage collector would otherwise close.
	serverInput io.Closer
)

// Start finds the project's server, or starts one that ends with the last test process that uses it,
// and sets DATABASE_URL and the other variables. URL calls it; call it from TestMain for code that
// reads those variables earlier.
func Start() error {
	starting.Do(func() {
		if os.Getenv("MAYFLY_API") != "" || os.Getenv("MAYFLY_SEEDING") != "" {
			return
		}
		// Without a mayfly.yaml or without the program, DATABASE_URL may lead to a gateway elsewhere.
		program, missing := exec.LookPath("mayfly")
		switch {
		case os.Getenv("DATABASE_URL") != "" && (missing != nil || projectFolder() == ""):
		case missing != nil:
			startError = errors.New("it is not on PATH; install it, or set DATABASE_URL to the gateway of one in a container")
		default:
			startError = attach(program)
		}
	})
	return startError
}

func attach(program string) error {
	command := exec.Command(program, "start", "--attach", "--shared", "--format", "json")
	// `go test` waits for whoever holds its output, so it returns only once the server is gone.
	command.Stderr = os.Stderr
	output, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if serverInput, err = command.StdinPipe(); err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	var variables map[string]*string
	if json.NewDecoder(output).Decode(&variables) != nil {
		_ = command.Wait()
		return errors.New("no server could be started; the reason is above")
	}
	for name, value := range variables {
		if value == nil {
			os.Unsetenv(name)
		} else {
			os.Setenv(name, *value)
		}
	}
	return nil
}

// projectFolder returns the folder that holds mayfly.yaml, or "".
func projectFolder() string {
	folder, _ := os.Getwd()
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	}
	for !has("mayfly.yaml") && !has("mayfly.yml") {
		if has(".git") || folder == filepath.Dir(folder) {
			return ""
		}
		folder = filepath.Dir(folder)
	}
	return folder
}

// showFixturesToTestCache keeps `go test` from repeating a cached result after a fixture has changed.
// That cache goes by the files and folders that the test process itself has opened.
func showFixturesToTestCache() {
	root := projectFolder()
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && (entry.Name()[0] == '.' || entry.Name() == "node_modules") {
			return filepath.SkipDir
		}
		return nil
	})
}
