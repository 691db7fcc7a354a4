"""Functional categories, for browsing only."""

from django.db import models


class Category(models.TextChoices):
    PRODUCTIVITY = "productivity-collaboration", "Productivity & Collaboration"
    COMMUNICATION = "communication-messaging", "Communication & Messaging"
    IDENTITY = "identity-access-management", "Identity & Access Management"
    SECURITY = "security-compliance", "Security & Compliance"
    DEVELOPER_TOOLS = "developer-tools", "Developer Tools"
    CLOUD = "cloud-infrastructure", "Cloud & Infrastructure"
    DATA = "data-analytics", "Data & Analytics"
    OBSERVABILITY = "observability-monitoring", "Observability & Monitoring"
    SALES = "sales-crm", "Sales & CRM"
    SUPPORT = "customer-support", "Customer Support"
    MARKETING = "marketing-advertising", "Marketing & Advertising"
    FINANCE = "finance-payments", "Finance & Payments"
    CONTENT = "content-knowledge-management", "Content & Knowledge Management"
    DESIGN = "design-media", "Design & Media"
    SEARCH = "search-research", "Search & Research"
    AUTOMATION = "automation-integration", "Automation & Integration"
    AI = "ai-machine-learning", "AI & Machine Learning"
    LEGAL = "legal-regulatory", "Legal & Regulatory"
    HUMAN_RESOURCES = "human-resources", "Human Resources"
    OPERATIONS = "business-operations", "Business Operations"
