from django import forms
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.validators import RegexValidator
from django.http import QueryDict

USERNAME = r"\w(?:[\w.-]*\w)?"
USERNAME_RULES = [
    RegexValidator(
        rf"\A{USERNAME}\Z", "Use letters and digits, with dots or hyphens only between them."
    )
]


class ProfileForm(forms.Form):
    first_name = forms.CharField(label="Your name", max_length=100, required=False)
    username = forms.CharField(
        max_length=40,
        validators=USERNAME_RULES,
        help_text="You sign in with it, and colleagues mention you as @username.",
        widget=forms.TextInput({"autocomplete": "username", "autocapitalize": "none"}),
    )
    email = forms.EmailField(
        label="Email (optional)",
        max_length=254,
        required=False,
        help_text="For review requests and mentions, where this Nestwise sends email.",
    )

    def __init__(self, user: User, data: QueryDict | None) -> None:
        initial = {"first_name": user.get_full_name(), "username": user.username}
        super().__init__(data, initial={**initial, "email": user.email})
        self.user = user

    def clean_username(self) -> str:
        name: str = User.normalize_username(self.cleaned_data["username"]).lower()
        if User.objects.filter(username__iexact=name).exclude(pk=self.user.pk).exists():
            raise forms.ValidationError("Someone already has this username.")
        return name

    def filled_in(self) -> User:
        for key in ProfileForm.base_fields:
            setattr(self.user, key, self.cleaned_data[key])
        self.user.email, self.user.last_name = self.user.email.lower(), ""
        return self.user


class JoinForm(ProfileForm):
    password = forms.CharField(
        max_length=1000,
        strip=False,
        help_text="At least 10 characters.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        validate_password(password, User(username=self.cleaned_data.get("username", "")))
        return password

    def filled_in(self) -> User:
        self.user.set_password(self.cleaned_data["password"])
        return super().filled_in()
