-- An empty choice lets everything through.
(value, choice) -> empty(choice) OR value IN choice AS is_chosen
