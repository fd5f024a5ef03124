//! What the command knows of AWS.

pub(super) const HOLDS_NO_DATA: &[&str] = &[
    "aws_api_gateway_deployment",
    "aws_appautoscaling_policy",
    "aws_autoscaling_policy",
    "aws_cloudwatch_event_target",
    "aws_cloudwatch_log_metric_filter",
    "aws_cloudwatch_metric_alarm",
    "aws_ecs_task_definition",
    "aws_iam_role_policy",
    "aws_iam_role_policy_attachment",
    "aws_lambda_permission",
    "aws_launch_configuration",
    "aws_lb_target_group_attachment",
    "aws_security_group_rule",
    "aws_vpc_security_group_egress_rule",
    "aws_vpc_security_group_ingress_rule",
];
