// Package secrets keeps the values of secret-looking environment variables out of reports.
package secrets

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// Hidden stands in for a secret.
const Hidden = "(hidden)"

// A shorter value, such as "1" or "true", would be found all over innocent text.
const shortest = 6

var secretName = regexp.MustCompile(`(?i)TOKEN(S?($|_))|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|APIKEY|(^|_)(KEYS?|PASS|AUTH|PAT|DSN)($|_)`)

// IsSecret reports whether a variable's name suggests a secret.
func IsSecret(name string) bool {
	return secretName.MatchString(name) && name != "SSH_AUTH_SOCK"
}

// Hide replaces the secrets among NAME=value entries, in every string that can be set through a pointer.
func Hide(pointer any, entries ...string) {
	var values []string
	for _, entry := range entries {
		if name, value, _ := strings.Cut(entry, "="); IsSecret(strings.ReplaceAll(name, "-", "_")) && len(value) >= shortest {
			values = append(values, value)
		}
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, value := range values {
		pairs = append(pairs, value, Hidden)
	}
	if len(pairs) > 0 {
		replace(reflect.ValueOf(pointer), strings.NewReplacer(pairs...))
	}
}

func replace(value reflect.Value, secrets *strings.Replacer) {
	switch value.Kind() {
	case reflect.String:
		// Named types, such as addresses and kinds, are gpuscope's own words.
		if value.CanSet() && value.Type() == reflect.TypeFor[string]() {
			value.SetString(secrets.Replace(value.String()))
		}
	case reflect.Pointer, reflect.Interface:
		replace(value.Elem(), secrets)
	case reflect.Struct:
		for i := range value.NumField() {
			replace(value.Field(i), secrets)
		}
	case reflect.Slice:
		for i := range value.Len() {
			replace(value.Index(i), secrets)
		}
	case reflect.Map:
		for key, element := range value.Seq2() {
			copied := reflect.New(element.Type()).Elem()
			copied.Set(element)
			replace(copied, secrets)
			value.SetMapIndex(key, copied)
		}
	}
}
