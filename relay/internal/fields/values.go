package fields

import (
	"iter"
	"reflect"
)

// Values yields each value of an input that has a kind, at any depth. A list
// yields its items. The values can be set if input is a pointer.
func Values(input any) iter.Seq2[Field, reflect.Value] {
	return func(yield func(Field, reflect.Value) bool) { walk(Field{}, reflect.ValueOf(input), yield) }
}

func walk(f Field, value reflect.Value, yield func(Field, reflect.Value) bool) bool {
	switch value = reflect.Indirect(value); {
	case !value.IsValid(), f.Kind == Private:
	case value.Kind() == reflect.Slice:
		for i := range value.Len() {
			if !walk(f, value.Index(i), yield) {
				return false
			}
		}
	case value.Kind() == reflect.Struct:
		for _, member := range Of(value.Type()) {
			if !walk(member, value.FieldByIndex(member.Index), yield) {
				return false
			}
		}
	case f.Kind != "":
		return yield(f, value)
	}
	return true
}

// Addresses yields the values of an input that must pass the allowlists. An optional one that was left out has none to pass.
func Addresses(input any) iter.Seq2[Kind, reflect.Value] {
	return func(yield func(Kind, reflect.Value) bool) {
		for f, value := range Values(input) {
			if f.Kind.IsChecked() && (f.Required || !value.IsZero()) && !yield(f.Kind, value) {
				return
			}
		}
	}
}
