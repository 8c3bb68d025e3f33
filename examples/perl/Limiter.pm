# The port of limiter.py.
package Limiter;

use v5.20;
use warnings;
use JSON::PP ();
use List::Util qw(min);

sub reject { die bless { message => shift }, "Rejected" }

sub new {
    my ($class, $spec) = @_;
    reject("the period must be at least a second") if $spec->{period} < 1;
    return bless { %$spec, tokens => $spec->{capacity}, seconds => 0 }, $class;
}

sub step {
    my ($self, $command) = @_;
    if (exists $command->{wait}) {
        my $elapsed = $self->{seconds} + $command->{wait};
        $self->{seconds} = $elapsed % $self->{period};
        $self->{tokens}  = min($self->{tokens} + int($elapsed / $self->{period}), $self->{capacity});
        return undef;
    }
    reject("more than the bucket holds") if $command->{take} > $self->{capacity};
    return JSON::PP::false if $command->{take} > $self->{tokens};
    $self->{tokens} -= $command->{take};
    return JSON::PP::true;
}

sub snapshot {
    my ($self) = @_;
    return { tokens => $self->{tokens}, seconds => $self->{seconds} };
}

1;
