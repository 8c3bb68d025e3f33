# Speaks crosshost's protocol. Only the table of machines is particular to this project.
use v5.20;
use warnings;
use FindBin;
use lib $FindBin::Bin;
use JSON::PP;
use Limiter;

my %machines = (limiter => "Limiter");

sub reply { say encode_json({@_}) }

# A rejection is an outcome. Anything else that dies is a bug, and ends the program.
sub outcome {
    my ($action) = @_;
    my $result;
    return (result => $result) if eval { $result = $action->(); 1 };
    die $@ unless ref $@ eq "Rejected";
    return (error => JSON::PP::true, class => ref $@, message => $@->{message});
}

sub run {
    my ($request) = @_;
    my ($machine, $step) = (undef, 0);
    my $frame = sub { reply(id => $request->{id}, step => $step++, @_, state => $machine && $machine->snapshot) };
    $frame->(outcome(sub { $machine = $machines{ $request->{suite} }->new($request->{spec}); undef }));
    return unless $machine;
    for my $command (@{ $request->{commands} }) {
        $frame->(outcome(sub { $machine->step($command) }));
    }
}

STDOUT->autoflush;
while (my $line = <STDIN>) {
    my $request = decode_json($line);
    $request->{op} eq "hello" ? reply(protocol => 1, version => "$^V") : run($request);
}
